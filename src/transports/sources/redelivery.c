/* Each connection has a row with the hashes of the last messages without a key that it has stored,
 * because the broker may not have their acks. The broker marks the messages that it delivers again,
 * and keeps their order. So those that were stored come before those that were not. Two messages
 * can have the same body, so a run of repeats must start with a body that is remembered only
 * once. */
#include "base/hash.h"
#include "db/table.h"
#include "transports/sources/internal.h"

#define HASH_SIZE 16 /* in hexadecimal */

/* After this long, the broker has dropped a dead connection and delivered its messages again. */
#define ABANDONED_MS (10 * MINUTE_MS)

struct deliveries {
    const char *name;
    int64_t written_at;
    const char *hashes; /* oldest first */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct deliveries, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct deliveries, written_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct deliveries, hashes, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_deliveries", struct deliveries, columns);

static const char *name_of(struct txn *txn, const struct source_commit *commit, const char *ending)
{
    const struct source *source = commit->source;

    return arena_printf(txn->arena, "%s %s %s", source->caller.tenant, source->name, ending);
}

static const char *own_name(struct txn *txn, const struct source_commit *commit)
{
    return name_of(txn, commit, arena_printf(txn->arena, "%" PRIx64, commit->connection_id));
}

/* Reads the rows of all the source's connections. "~" sorts after every hexadecimal digit. */
static struct list read_rows(struct txn *txn, const struct source_commit *commit)
{
    return db_select(
        txn->db, txn->arena, &table, "WHERE name > ? AND name < ?",
        DB_ARGS(db_text(name_of(txn, commit, "")), db_text(name_of(txn, commit, "~"))));
}

static size_t count_in(const char *hashes, const char *hash)
{
    size_t count = 0;

    for (; hashes != NULL && *hashes != '\0'; hashes += HASH_SIZE)
        count += strncmp(hashes, hash, HASH_SIZE) == 0 ? 1 : 0;
    return count;
}

/* A message that was delivered several times is in the row of each connection that had it. */
static size_t times_remembered(const struct list *rows, const char *hash)
{
    size_t most = 0;

    LIST_EACH (struct deliveries, row, rows)
        most = max_size(most, count_in(row->hashes, hash));
    return most;
}

static void remember(struct txn *txn, const struct source_commit *commit, const struct list *rows,
                     struct slice hashes)
{
    struct deliveries own = { .name = own_name(txn, commit), .written_at = txn->now_ms };
    struct list only = list_of(txn->arena, &own);
    size_t most_size = commit->source->max_unacked * HASH_SIZE;
    struct buf all = buf_in(txn->arena);

    LIST_EACH (struct deliveries, row, rows) {
        if (strcmp(row->name, own.name) == 0)
            buf_add(&all, slice_of(row->hashes));
    }
    buf_add(&all, hashes);
    own.hashes = buf_text(&all) + all.size - min_size(all.size, most_size);
    db_write(txn->db, &table, DB_INSERT_OR_SET, &only);
}

/* This records how much of a batch has been compared with the remembered hashes. */
struct comparison {
    struct list rows;
    struct buf matched; /* hashes */
    bool has_ended;
};

static bool is_repeat(struct comparison *comparison, const char *hash)
{
    size_t remembered = times_remembered(&comparison->rows, hash);

    if (remembered <= count_in(buf_text(&comparison->matched), hash))
        comparison->has_ended = true;
    if (comparison->has_ended || (comparison->matched.size == 0 && remembered > 1))
        return false;
    buf_add_text(&comparison->matched, hash);
    return true;
}

struct source_commit redelivery_filter(struct txn *txn, const struct source_commit *commit)
{
    struct comparison comparison = { .matched = buf_in(txn->arena) };
    struct source_commit fresh = *commit;
    struct buf hashes = buf_in(txn->arena);

    fresh.requests = list_in(txn->arena);
    fresh.batch.items = list_in(txn->arena);
    for (size_t i = 0; i < commit->requests.count; i++) {
        const struct request *request = commit->requests.items[i];
        const struct source_item *item = commit->batch.items.items[i];

        if (request->idempotency_key == NULL || request->op.err.rc != RC_OK) {
            const char *hash = arena_printf(txn->arena, "%016" PRIx64, hash_bytes(0, item->body));

            if (hashes.size == 0)
                comparison.rows = read_rows(txn, commit);
            buf_add_text(&hashes, hash);
            if (item->is_redelivered && is_repeat(&comparison, hash))
                continue;
        }
        list_append(&fresh.requests, request);
        list_append(&fresh.batch.items, item);
    }
    if (hashes.size > 0)
        remember(txn, commit, &comparison.rows, buf_slice(&hashes));
    return fresh;
}

void redelivery_forget(struct txn *txn, const struct source_commit *commit)
{
    struct list rows = read_rows(txn, commit);
    struct list done = list_in(txn->arena);
    const char *own = own_name(txn, commit);

    LIST_EACH (struct deliveries, row, &rows) {
        if (strcmp(row->name, own) == 0 || row->written_at < txn->now_ms - ABANDONED_MS)
            list_append(&done, row);
    }
    db_write(txn->db, &table, DB_DELETE, &done);
}
