#include "core/rejects/rejects.h"

#include "base/text/text.h"
#include "core/api/search.h"
#include "core/engine/counters.h"
#include "core/node/erasure.h"

#define BY_OWNER DB_BY_INDEX("bida_rejects_by_owner")

/* This counter has the number of rejects of each owner. */
#define REJECT_COUNTS "rejects"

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

/* Returns the text that is stored in the `owner` column. */
static const char *name_of(struct arena *arena, struct reject_owner owner)
{
    return arena_printf(arena, "%s %s", owner.tenant, owner.subject);
}

static struct alert_cause cause_of(struct reject_owner owner)
{
    return (struct alert_cause){ owner.tenant, "rejects", owner.subject };
}

int64_t *rejects_change(struct txn *txn, struct reject_owner owner)
{
    return &counters_change(txn, REJECT_COUNTS, owner.tenant, owner.subject)->of[0];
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

    const char *owner_name = name_of(txn->arena, owner);

    /* An error may quote the data, so the alert has none. */
    struct alert_draft draft = {
        .cause = cause_of(owner),
        .subject = owner.subject,
        .detail = arena_printf(
            txn->arena,
            "%s has rejects that you need to retry or dismiss; to list them: GET /v1/%s/rejects",
            owner.subject, owner.subject),
        .lasts_ms = DAY_MS,
    };

    LIST_EACH (struct reject, reject, rejects)
        reject->owner = owner_name;
    db_write(txn->db, &table, DB_INSERT, rejects);
    *rejects_change(txn, owner) += (int64_t)rejects->count;
    if (alerts != NULL)
        alerts_raise(alerts, txn, draft);
}

int64_t rejects_count(struct txn *txn, struct reject_owner owner)
{
    return counters_read(txn, REJECT_COUNTS, owner.tenant, owner.subject).of[0];
}

struct list rejects_fetch(struct txn *txn, struct reject_owner owner, struct db_args ids,
                          enum db_locking locking)
{
    const char *owner_name = name_of(txn->arena, owner);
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
                        DB_ARGS(db_text(name_of(txn->arena, owner)), db_int(after_id),
                                db_int(before_ms), db_int((int64_t)limit)));
}

void rejects_collect(struct txn *txn, struct page *page, struct reject_owner owner)
{
    search_one_range(txn, page, "bida_rejects " BY_OWNER, "owner = ?",
                     DB_ARGS(db_text(name_of(txn->arena, owner))));
}

void rejects_remove(struct txn *txn, struct reject_owner owner, const struct list *rejects)
{
    db_write(txn->db, &table, DB_DELETE, rejects);
    *rejects_change(txn, owner) -= (int64_t)rejects->count;
    if (rejects_count(txn, owner) == 0)
        alerts_resolve(txn, cause_of(owner));
}

/* A source's reject can be a list of records, or a whole batch. */
static bool holds_several(struct arena *arena, const struct reject *reject, struct slice json)
{
    if (reject->path == NULL)
        return false;
    return (json_kind(json) == JSON_KIND_ARRAY && json_count(json) > 1) ||
           json_count(json_find(arena, json, "/messages")) > 1 ||
           json_count(json_find(arena, json, "/jobs")) > 1;
}

static void erase_rejects(struct txn *txn, struct reject_owner owner, const struct person *person,
                          struct erasure_cursor *cursor)
{
    const char *sql = "SELECT id, length(data) FROM bida_rejects " BY_OWNER
                      "WHERE owner = ? AND {last_id} > ? ORDER BY {last_id} LIMIT ?";
    struct db_args ids =
        erasure_next_ids(txn, cursor, sql, name_of(txn->arena, owner), owner.subject);
    struct list rejects = rejects_fetch(txn, owner, ids, DB_LOCK);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct reject, reject, &rejects) {
        struct slice json = json_or_absent(reject->data);
        struct person_match match = person_find_in_json(txn->arena, person, json);

        if (!match.person)
            continue;
        if (match.someone_else || holds_several(txn->arena, reject, json))
            cursor->kept++;
        else
            list_append(&erased, reject);
    }
    if (erased.count > 0)
        rejects_remove(txn, owner, &erased);
    cursor->erased += (int64_t)erased.count;
}

static bool erase(void *self, struct txn *txn, const struct person *person,
                  struct erasure_cursor *cursor)
{
    struct list owners = counters_list(txn, REJECT_COUNTS, person->tenant);
    struct reject_owner next = { .tenant = person->tenant };

    (void)self;
    LIST_EACH (struct counts, counts, &owners) {
        if (erasure_comes_next(cursor, counts->subject, next.subject))
            next.subject = counts->subject;
    }
    if (next.subject != NULL)
        erase_rejects(txn, next, person, cursor);
    return next.subject != NULL;
}

static const struct eraser erasers[] = {
    { "rejects",
      "these rejects also contain other work, or name someone else; retry or dismiss them", erase },
    { 0 },
};

const struct feature rejects_feature = { .name = "rejects", .erasers = erasers };
