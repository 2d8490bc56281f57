#include "core/rejects/rejects.h"

#include "base/text/text.h"
#include "core/api/search.h"
#include "core/engine/counters.h"

#define BY_OWNER DB_BY_INDEX("bida_rejects_by_owner")

static const struct db_column columns[] = {
    DB_COLUMN(struct reject, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct reject, owner, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, rejected_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct reject, error, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, method, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, path, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, data, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_rejects", struct reject, columns);

const char *rejects_owner_name(struct arena *arena, struct reject_owner owner)
{
    return arena_printf(arena, "%s %s", owner.tenant, owner.subject);
}

static struct alert_cause cause_of(struct reject_owner owner)
{
    return (struct alert_cause){ owner.tenant, "rejects", owner.subject };
}

static void count(struct txn *txn, struct reject_owner owner, int64_t change)
{
    counters_change(txn, REJECT_COUNTS, owner.tenant, owner.subject)->of[0] += change;
}

struct reject *reject_new(struct txn *txn, struct slice data, const char *error)
{
    struct reject *reject = arena_alloc(txn->arena, sizeof *reject);

    *reject = (struct reject){
        .id = txn_new_id(txn),
        .rejected_at = txn->now_ms,
        .error = text_excerpt(txn->arena, slice_of(error), JOB_MAX_ERROR),
        .data = { data.data != NULL ? data.data : "", min_size(data.size, REJECT_MAX_SIZE) },
    };
    return reject;
}

void rejects_add(const struct alerts *alerts, struct txn *txn, struct reject_owner owner,
                 const struct list *rejects)
{
    if (rejects->count == 0)
        return;

    const char *owner_name = rejects_owner_name(txn->arena, owner);

    /* An error may quote the data, so the alert has none. */
    struct alarm alarm = {
        .cause = cause_of(owner),
        .subject = owner.subject,
        .detail =
            arena_printf(txn->arena, "%s has rejects, which wait for a person: GET /v1/%s/rejects",
                         owner.subject, owner.subject),
        .lasts_ms = DAY_MS,
    };

    LIST_EACH (struct reject, reject, rejects)
        reject->owner = owner_name;
    db_write(txn->db, &table, DB_INSERT, rejects);
    count(txn, owner, (int64_t)rejects->count);
    alerts_raise(alerts, txn, alarm);
}

int64_t rejects_count(struct txn *txn, struct reject_owner owner)
{
    return counters_read(txn, REJECT_COUNTS, owner.tenant, owner.subject).of[0];
}

int64_t rejects_change(struct txn *txn, struct reject_owner owner)
{
    return counters_change(txn, REJECT_COUNTS, owner.tenant, owner.subject)->of[0];
}

struct list rejects_fetch(struct txn *txn, struct reject_owner owner, struct db_args ids,
                          enum db_locking locking)
{
    const char *owner_name = rejects_owner_name(txn->arena, owner);
    struct list found = db_fetch(txn->db, txn->arena, &table, ids, locking);
    struct list owned = list_in(txn->arena);

    LIST_EACH (struct reject, reject, &found) {
        if (strcmp(reject->owner, owner_name) == 0)
            list_append(&owned, reject);
    }
    return owned;
}

struct db_args rejects_older(struct txn *txn, struct reject_owner owner, int64_t after_id,
                             int64_t before_ms, size_t limit)
{
    const char *sql = "SELECT id FROM bida_rejects " BY_OWNER
                      "WHERE owner = ? AND {last_id} > ? AND rejected_at < ?"
                      " ORDER BY {last_id} LIMIT ?";

    return db_query_ids(txn->db, txn->arena, sql,
                        DB_ARGS(db_text(rejects_owner_name(txn->arena, owner)), db_int(after_id),
                                db_int(before_ms), db_int((int64_t)limit)));
}

void rejects_collect(struct txn *txn, struct page *page, struct reject_owner owner)
{
    search_one_range(txn, page, "bida_rejects " BY_OWNER, "owner = ?",
                     DB_ARGS(db_text(rejects_owner_name(txn->arena, owner))));
}

void rejects_remove(struct txn *txn, struct reject_owner owner, const struct list *rejects)
{
    db_write(txn->db, &table, DB_DELETE, rejects);
    count(txn, owner, -(int64_t)rejects->count);
    if (rejects_count(txn, owner) == 0)
        alerts_resolve(txn, cause_of(owner));
}
