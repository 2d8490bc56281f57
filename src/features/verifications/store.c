#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "features/verifications/verifications.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct verification, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct verification, id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, tenant, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct verification, country, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct verification, code, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct verification, tries_left, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, expires_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, resend_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, message_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, approved_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct verification, last_check, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct verification, prune_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_verifications", struct verification, columns);

static const char *name_of(struct arena *arena, const char *tenant, const char *recipient,
                           const char *purpose)
{
    return arena_printf(arena, "%s %s %s", tenant, recipient, purpose);
}

const char *verification_read_name(struct request *request, struct fields *body,
                                   const char *recipient)
{
    const char *purpose = text_or(fields_text(body, "purpose", PURPOSE_MAX_SIZE), "login");

    if (!text_is_name(purpose, PURPOSE_MAX_SIZE, "-_.:"))
        fields_refuse(body, "purpose", "may contain only ASCII letters, digits and - _ . :");
    return name_of(request->arena, request->caller->tenant, text_or(recipient, ""), purpose);
}

struct map verification_store_lock(struct txn *txn, const struct list *names)
{
    return db_fetch_named(txn->db, txn->arena, &table, names, DB_LOCK);
}

struct map verification_store_lock_or_make(struct txn *txn, const struct list *names)
{
    return db_lock_named(txn->db, txn->arena, &table, names);
}

void verification_store_write(struct txn *txn, const struct map *locked, const struct list *names)
{
    struct list rows = map_pick(locked, names);

    db_write(txn->db, &table, DB_UPDATE, &rows);
}

struct list verification_store_prune(struct txn *txn, size_t limit)
{
    struct list over = db_select(txn->db, txn->arena, &table,
                                 "WHERE prune_at <= ? ORDER BY prune_at LIMIT ? {lock_free}",
                                 DB_ARGS(db_int(txn->now_ms), db_int((int64_t)limit)));

    db_write(txn->db, &table, DB_DELETE, &over);
    return over;
}

bool verification_store_erase(void *self, struct txn *txn, const struct person *person,
                              struct erasure_cursor *cursor)
{
    /* Every purpose sorts before "~". */
    const char *first = name_of(txn->arena, person->tenant, person->recipient, "");
    const char *end = name_of(txn->arena, person->tenant, person->recipient, "~");
    size_t count =
        db_delete_selected(txn->db, txn->arena, &table, "WHERE name > ? AND name < ? LIMIT ?",
                           DB_ARGS(db_text(first), db_text(end), db_int(PRUNE_SLICE)));

    (void)self;
    cursor->erased += (int64_t)count;
    return count == PRUNE_SLICE;
}

void verification_count(struct txn *txn, const char *tenant, enum verification_count what)
{
    counters_change(txn, VERIFICATION_COUNTS, tenant, "")->of[what]++;
}
