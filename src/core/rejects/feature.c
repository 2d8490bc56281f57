/* Plugs rejects into an erasure. Their routes are those of the collectors and the sources. */
#include "core/engine/counters.h"
#include "core/node/erasure.h"
#include "core/rejects/rejects.h"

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
    const char *sql = "SELECT id, length(data) FROM bida_rejects " //
        DB_BY_INDEX(
            "bida_rejects_by_owner") "WHERE owner = ? AND {last_id} > ? ORDER BY {last_id} LIMIT ?";
    struct db_args ids =
        erasure_next_ids(txn, cursor, sql, rejects_owner_name(txn->arena, owner), owner.subject);
    struct list rejects = rejects_fetch(txn, owner, ids, DB_LOCK);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct reject, reject, &rejects) {
        struct slice json = json_or_absent(reject->data);
        struct named named = person_find_in_json(txn->arena, person, json);

        if (!named.person)
            continue;
        if (named.someone_else || holds_several(txn->arena, reject, json))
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
    { "rejects", "each also has other work, or names someone else; retry or dismiss it", erase },
    { 0 },
};

const struct feature rejects_feature = { .name = "rejects", .erasers = erasers };
