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

/* For SQL that has a place for each. */
static struct list three_user_ids(struct txn *txn, const struct person *person)
{
    struct list users = person_user_ids(txn->arena, person);

    REQUIRE(users.count <= 3);
    while (users.count < 3)
        list_append(&users, person->recipient);
    return users;
}

static bool search_senders(const void *context, struct txn *txn, const struct person *person,
                           struct trace_cursor *cursor)
{
    const char *sql =
        "SELECT number, CASE WHEN sender IN (?, ?, ?) THEN 1 ELSE 0 END FROM "
        "bida_packets " DB_BY_INDEX(
            "bida_packets_by_tenant") "WHERE tenant = ? AND number > ? ORDER BY number LIMIT ?";
    struct list users = three_user_ids(txn, person);
    struct list rows = db_query(txn->db, txn->arena, sql,
                                DB_ARGS(db_text(users.items[0]), db_text(users.items[1]),
                                        db_text(users.items[2]), db_text(person->tenant),
                                        db_int(cursor->after_id), db_int(TRACE_STEP_ROWS)));

    (void)context;
    LIST_EACH (struct db_value, row, &rows) {
        cursor->after_id = row[0].integer;
        cursor->kept += row[1].integer;
    }
    return rows.count == TRACE_STEP_ROWS;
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
    struct list users = three_user_ids(txn, person);
    int64_t end =
        db_query_int(txn->db, end_sql, DB_ARGS(db_int(cursor->after_id), db_int(CLAIMS_A_STEP)));

    (void)context;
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
    static const struct trace_search of_senders = {
        .what = "packets",
        .why_kept = "the recipient is their sender, to whom a refund is owed",
        .step = search_senders,
    };

    list_append(searches, &of_senders);
    list_append(searches, &of_blocks);
    list_append(searches, &of_claims);
}
