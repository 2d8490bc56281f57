#include "base/crypto.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/files/files.h"

/* One commit of pruning stops after about this many files or bytes. */
#define PRUNED_FILES 100
#define PRUNED_BYTES ((int64_t)(16 * MIB))

struct chunk {
    const char *file_id;
    int64_t part;
    struct slice content;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct stored_file, id, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct stored_file, tenant, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, name, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, size, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, stored_size, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, use_count, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, created_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, kept_until, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct stored_file, prune_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
};

static const struct db_column chunk_columns[] = {
    DB_COLUMN(struct chunk, file_id, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct chunk, part, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct chunk, content, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_files", struct stored_file, columns);
static const struct db_table chunks = DB_TABLE("bida_file_chunks", struct chunk, chunk_columns);

const char *file_id_of(struct arena *arena, const char *tenant, const char *name,
                       struct slice content)
{
    const char *parts = arena_printf(arena, "%s %s %s", tenant, crypto_sha256_hex(arena, content),
                                     text_or(name, ""));

    return arena_text(arena,
                      (struct slice){ crypto_sha256_hex(arena, slice_of(parts)), FILE_ID_SIZE });
}

const char *file_read_name(struct fields *fields, const char *field)
{
    const char *name = fields_text(fields, field, 4 * FILE_MAX_NAME);

    if (name == NULL)
        return NULL;

    for (const char *slash; (slash = strpbrk(name, "/\\")) != NULL;)
        name = slash + 1;
    if (*name == '\0' || !text_is(name, text_printable(fields->arena, name, FILE_MAX_NAME)))
        fields_refuse(fields, field, "must have 1 to %d bytes, without control characters",
                      FILE_MAX_NAME);
    return name;
}

struct stored_file *files_find(struct txn *txn, const char *tenant, const char *id,
                               enum db_locking locking)
{
    if (!text_is_name(id, FILE_ID_SIZE, ""))
        return NULL;

    struct stored_file *file =
        list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_text(id)), locking));

    return file != NULL && text_is(file->tenant, tenant) && file->stored_size == file->size ? file
                                                                                            : NULL;
}

static void count(struct txn *txn, const struct stored_file *file, int64_t times)
{
    struct counts *counts = counters_change(txn, FILE_COUNTS, file->tenant, "");

    counts->of[COUNT_OF_FILES] += times;
    counts->of[COUNT_OF_FILE_BYTES] += times * file->size;
}

static void update(struct txn *txn, const struct list *files)
{
    LIST_EACH (struct stored_file, file, files)
        file->prune_at = file->use_count > 0 ? 0 : max_i64(file->kept_until, txn->now_ms);
    db_write(txn->db, &table, DB_UPDATE, files);
}

/* Each chunk is a statement of its own, so none is too large for a server. */
static void add_chunks(struct txn *txn, struct stored_file *file, struct slice content,
                       size_t max_size)
{
    for (size_t added = 0; file->stored_size < file->size && added < max_size;) {
        size_t offset = (size_t)file->stored_size;
        struct chunk chunk = {
            .file_id = file->id,
            .part = (int64_t)(offset / FILE_CHUNK_SIZE),
            .content = { content.data + offset, min_size(FILE_CHUNK_SIZE, content.size - offset) },
        };
        struct list only = list_of(txn->arena, &chunk);

        db_write(txn->db, &chunks, DB_INSERT, &only);
        file->stored_size += (int64_t)chunk.content.size;
        added += chunk.content.size;
    }
}

const struct stored_file *files_store(struct txn *txn, struct stored_file model,
                                      struct slice content, size_t max_size)
{
    struct list ids = list_of(txn->arena, model.id);
    struct map locked = db_lock_named(txn->db, txn->arena, &table, &ids);
    struct stored_file *file = map_get(&locked, slice_of(model.id));
    struct list only = list_of(txn->arena, file);

    if (file->tenant == NULL) {
        *file = model;
        file->size = (int64_t)content.size;
        file->created_at = txn->now_ms;
        count(txn, file, 1);
    }

    file->kept_until = max_i64(file->kept_until, model.kept_until);
    add_chunks(txn, file, content, max_size);
    update(txn, &only);
    return file;
}

void files_count_uses(struct txn *txn, const struct list *ids, int64_t change)
{
    struct map locked = db_fetch_named(txn->db, txn->arena, &table, ids, DB_LOCK);
    struct list files = map_pick(&locked, ids);

    LIST_EACH (const char, id, ids) {
        struct stored_file *file = map_get(&locked, slice_of(id));

        if (file != NULL)
            file->use_count += change;
    }
    update(txn, &files);
}

static void delete_file(struct txn *txn, const struct stored_file *file)
{
    struct list only = list_of(txn->arena, file);

    db_exec(txn->db, "DELETE FROM bida_file_chunks WHERE file_id = ?", DB_ARGS(db_text(file->id)));
    db_write(txn->db, &table, DB_DELETE, &only);
    count(txn, file, -1);
}

size_t files_delete_unused(struct txn *txn, const struct list *ids)
{
    struct map locked = db_fetch_named(txn->db, txn->arena, &table, ids, DB_LOCK);
    struct list files = map_pick(&locked, ids);
    size_t deleted = 0;

    LIST_EACH (struct stored_file, file, &files) {
        if (file->use_count == 0) {
            delete_file(txn, file);
            deleted++;
        }
    }
    return deleted;
}

bool files_prune(struct txn *txn)
{
    struct list due = db_select(txn->db, txn->arena, &table,
                                "WHERE prune_at <= ? ORDER BY prune_at LIMIT ? {lock_free}",
                                DB_ARGS(db_int(txn->now_ms), db_int(PRUNED_FILES)));
    int64_t bytes = 0;

    LIST_EACH (struct stored_file, file, &due) {
        if (bytes >= PRUNED_BYTES)
            return true;
        delete_file(txn, file);
        bytes += file->stored_size;
    }
    return due.count == PRUNED_FILES;
}

struct list files_list(struct txn *txn, const char *tenant, const char *after_id, size_t limit)
{
    return db_select(txn->db, txn->arena, &table, "WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?",
                     DB_ARGS(db_text(tenant), db_text(after_id), db_int((int64_t)limit)));
}

int64_t files_count_chunks(struct txn *txn, const char *id)
{
    return db_query_int(txn->db, "SELECT COUNT(*) FROM bida_file_chunks WHERE file_id = ?",
                        DB_ARGS(db_text(id)));
}

struct slice files_read_chunk(struct txn *txn, const char *id, int64_t offset)
{
    const struct chunk *chunk =
        list_first(db_select(txn->db, txn->arena, &chunks, "WHERE file_id = ? AND part = ?",
                             DB_ARGS(db_text(id), db_int(offset / (int64_t)FILE_CHUNK_SIZE))));

    return chunk == NULL ? NO_SLICE : chunk->content;
}
