/* Counts the packets and claims of a recipient who is erased. They account for money, so they
 * stay. */

#include "features/packets/packets.h"

/* The database compares these by itself, so a step can cover more. */
#define CLAIMS_PER_STEP 20000

#define BY_TENANT DB_BY_INDEX("bida_packets_by_tenant")

/* Pads the person's user ids to three, as the SQL has a fixed number of parameters. */
static struct list three_user_ids(const struct person *person)
{
    struct list users = list_copy(&person->user_ids);

    REQUIRE(users.count <= 3);
    while (users.count < 3)
        list_append(&users, person->recipient);
    return users;
}

static bool count_senders(void *self, struct txn *txn, const struct person *person,
                          struct erasure_cursor *cursor)
{
    const char *sql =
        "SELECT number, CASE WHEN sender IN (?, ?, ?) THEN 1 ELSE 0 END"
        " FROM bida_packets " BY_TENANT "WHERE tenant = ? AND number > ? ORDER BY number LIMIT ?";
    struct list users = three_user_ids(person);
    struct list rows = db_query(txn->db, txn->arena, sql,
                                DB_ARGS(db_text(users.items[0]), db_text(users.items[1]),
                                        db_text(users.items[2]), db_text(person->tenant),
                                        db_int(cursor->after_id), db_int(ERASURE_STEP_ROWS)));

    (void)self;
    LIST_EACH (struct db_value, row, &rows) {
        cursor->after_id = row[0].integer;
        cursor->kept += row[1].integer;
    }
    return rows.count == ERASURE_STEP_ROWS;
}

/* No index has claims by user (see claimant_set.h), so this reads them all, in steps. */
static bool count_claims(void *self, struct txn *txn, const struct person *person,
                         struct erasure_cursor *cursor)
{
    const char *end_sql = "SELECT packet_number FROM bida_claims WHERE packet_number > ?"
                          " ORDER BY packet_number LIMIT 1 OFFSET ?";
    const char *count_sql =
        "SELECT COUNT(*) FROM bida_claims WHERE packet_number > ? AND packet_number <= ?"
        " AND user_id IN (?, ?, ?) AND EXISTS"
        " (SELECT 1 FROM bida_packets WHERE tenant = ? AND number = packet_number)";
    struct list users = three_user_ids(person);
    int64_t end =
        db_query_int(txn->db, end_sql, DB_ARGS(db_int(cursor->after_id), db_int(CLAIMS_PER_STEP)));

    (void)self;
    cursor->kept +=
        db_query_int(txn->db, count_sql,
                     DB_ARGS(db_int(cursor->after_id), db_int(end == 0 ? INT64_MAX : end),
                             db_text(users.items[0]), db_text(users.items[1]),
                             db_text(users.items[2]), db_text(person->tenant)));
    cursor->after_id = end;
    return end != 0;
}

const struct eraser packet_erasers[] = {
    { "packets", "this person sent these packets, and refunds are paid to the sender",
      count_senders },
    { "claims", "these claims record money that was paid; they are deleted with their packets",
      count_claims },
    { 0 },
};
