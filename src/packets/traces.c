#include "packets/traces.h"

#include "messages/traces.h"
#include "packets/blocks.h"

/* The database compares these by itself, so a step can cover more. */
#define CLAIMS_A_STEP 20000

static bool search_blocks(const void *context, struct txn *txn, const struct person *person,
                          struct trace_cursor *cursor)
{
    struct list users = person_user_ids(txn->arena, person);

    (void)context;
    LIST_EACH (const char, user, &users) {
        const struct block *block =
            blocks_find(txn, block_name(txn->arena, person->tenant, BLOCK_USER, user));

        if (block != NULL) {
            blocks_write(txn, DB_DELETE, block);
            cursor->erased++;
        }
    }
    return false;
}

/* No index has claims by user (roll.h), so this reads them all, some packets at a time. */
static bool search_claims(const void *context, struct txn *txn, const struct person *person,
                          struct trace_cursor *cursor)
{
    const char *end_sql = "SELECT packet_number FROM bida_claims WHERE packet_number > ?"
                          " ORDER BY packet_number LIMIT 1 OFFSET ?";
    const char *count_sql =
        "SELECT COUNT(*) FROM bida_claims WHERE packet_number > ? AND packet_number <= ?"
        " AND user_id IN (?, ?, ?) AND EXISTS"
        " (SELECT 1 FROM bida_packets WHERE tenant = ? AND number = packet_number)";
    struct list users = person_user_ids(txn->arena, person);
    int64_t end =
        db_query_int(txn->db, end_sql, DB_ARGS(db_int(cursor->after_id), db_int(CLAIMS_A_STEP)));

    (void)context;
    while (users.count < PERSON_MOST_USER_IDS)
        list_append(&users, person->recipient);
    cursor->kept +=
        db_query_int(txn->db, count_sql,
                     DB_ARGS(db_int(cursor->after_id), db_int(end == 0 ? INT64_MAX : end),
                             db_text(users.items[0]), db_text(users.items[1]),
                             db_text(users.items[2]), db_text(person->tenant)));
    cursor->after_id = end;
    return end != 0;
}

void packets_add_trace_searches(struct list *searches)
{
    static const struct trace_search of_blocks = { .what = "blocks", .step = search_blocks };
    static const struct trace_search of_claims = {
        .what = "claims",
        .why_kept = "they account for money that was paid, and go when their packets are pruned",
        .step = search_claims,
    };

    list_append(searches, &of_blocks);
    list_append(searches, &of_claims);
}
