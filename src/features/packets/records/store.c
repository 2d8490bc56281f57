#include "features/packets/records/store.h"

#define SEQS_PER_QUERY 20

#define BY_TENANT DB_BY_INDEX("bida_packets_by_tenant")
#define BY_AGE DB_BY_INDEX("bida_packets_by_age")

static const struct db_column packet_columns[] = {
    DB_COLUMN(struct packet, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct packet, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct packet, id, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct packet, number, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct packet, sender, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct packet, amount, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct packet, share_count, FIELD_INT64, COLUMN_FIXED),
    DB_ENUM(struct packet, split, SPLIT_COUNT, COLUMN_FIXED),
    DB_COLUMN(struct packet, opens_at, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_COLUMN(struct packet, lifetime_ms, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct packet, payout_queue, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct packet, created_by, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct packet, created_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct packet, expires_at, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct packet, state, PACKET_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct packet, ended_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct packet, claimed_count, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct packet, claimed_amount, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct packet, refunded_amount, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct packet, refund_job_id, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct packet, luckiest_seq, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct packet, luckiest_amount, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("roll_salt", struct packet, hash_salt, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN_AS("roll_sum", struct packet, claimant_checksum, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct packet, is_pruned, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct packet, kept_since, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
};

static const struct db_column claim_columns[] = {
    DB_COLUMN(struct claim, packet_number, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct claim, seq, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct claim, user_id, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct claim, amount, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct claim, claimed_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct claim, ip, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct claim, device, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct claim, payout_job_id, FIELD_INT64_OR_NULL, COLUMN_FIXED),
};

static const struct db_table packets_table =
    DB_TABLE("bida_packets", struct packet, packet_columns);
static const struct db_table claims_table = DB_TABLE("bida_claims", struct claim, claim_columns);

const char *packet_name(struct arena *arena, const char *tenant, const char *id)
{
    struct buf name = buf_in(arena);

    buf_add_text(&name, tenant);
    buf_add_char(&name, ' ');
    buf_add_text(&name, id);
    return buf_text(&name);
}

struct map packet_store_fetch(struct txn *txn, const struct list *names, enum db_locking locking)
{
    return db_fetch_named(txn->db, txn->arena, &packets_table, names, locking);
}

struct packet *packet_store_find(struct txn *txn, const char *name, enum db_locking locking)
{
    return list_first(
        db_fetch(txn->db, txn->arena, &packets_table, DB_ARGS(db_text(name)), locking));
}

void packet_store_write(struct txn *txn, enum db_write how, const struct list *packets)
{
    db_write(txn->db, &packets_table, how, packets);
}

struct list packet_store_list(struct txn *txn, const char *tenant, struct page_request page)
{
    return page_select(txn, &packets_table, BY_TENANT, "number", tenant, page);
}

int64_t packet_store_count(struct txn *txn, const char *tenant)
{
    return db_query_int(txn->db, "SELECT COUNT(*) FROM bida_packets " BY_TENANT "WHERE tenant = ?",
                        DB_ARGS(db_text(tenant)));
}

int64_t packet_store_freeze_open(struct txn *txn)
{
    int64_t count = db_query_int(txn->db, "SELECT COUNT(*) FROM bida_packets WHERE state = ?",
                                 DB_ARGS(db_int(PACKET_OPEN)));

    db_exec(txn->db, "UPDATE bida_packets SET state = ? WHERE state = ?",
            DB_ARGS(db_int(PACKET_FROZEN), db_int(PACKET_OPEN)));
    return count;
}

struct list packet_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    return db_select(txn->db, txn->arena, &packets_table,
                     BY_AGE "WHERE kept_since <= ? ORDER BY kept_since LIMIT ? {lock_free}",
                     DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit)));
}

void claim_store_insert(struct txn *txn, const struct list *claims)
{
    db_write(txn->db, &claims_table, DB_INSERT, claims);
}

struct list claim_store_list(struct txn *txn, struct arena *arena, const struct packet *packet,
                             int64_t after_seq, size_t limit)
{
    return db_select(txn->db, arena, &claims_table,
                     "WHERE packet_number = ? AND seq > ? ORDER BY seq LIMIT ?",
                     DB_ARGS(db_int(packet->number), db_int(after_seq), db_int((int64_t)limit)));
}

/* A statement is prepared once, so unused parameters get 0, which is no claim's number. Given "seq
 * IN (...)", PostgreSQL would read all of the packet's claims if most packets are small. */
struct list claim_store_fetch(struct txn *txn, const struct packet *packet, struct db_args seqs)
{
    const char *clauses = "WHERE packet_number = ? AND seq = ?";
    struct list claims = list_in(txn->arena);

    for (size_t first = 0; first < seqs.count; first += SEQS_PER_QUERY) {
        struct db_args args = db_args_in(txn->arena, (size_t)2 * SEQS_PER_QUERY);

        for (size_t i = first; i < first + SEQS_PER_QUERY; i++) {
            db_args_add(&args, db_int(packet->number));
            db_args_add(&args, i < seqs.count ? seqs.values[i] : db_int(0));
        }

        struct list found =
            db_select_each(txn->db, txn->arena, &claims_table, clauses, SEQS_PER_QUERY, args);

        LIST_EACH (struct claim, claim, &found)
            list_append(&claims, claim);
    }
    return claims;
}

int64_t claim_store_prune(struct txn *txn, const struct packet *packet, int64_t limit)
{
    const struct claim *first = list_first(claim_store_list(txn, txn->arena, packet, 0, 1));

    if (first == NULL)
        return 0;
    db_exec(txn->db, "DELETE FROM bida_claims WHERE packet_number = ? AND seq >= ? AND seq < ?",
            DB_ARGS(db_int(packet->number), db_int(first->seq), db_int(first->seq + limit)));
    return max_i64(1, min_i64(limit, packet->claimed_count - first->seq + 1));
}
