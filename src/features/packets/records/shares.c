#include "features/packets/records/store.h"

/* A share is written seven bits at a time, the lowest first. The eighth says that more follow. */
#define DIGIT_BITS 7
#define DIGIT_MASK 0x7f
#define MORE_DIGITS 0x80
#define LAST_SHIFT 49 /* which is enough for PACKET_MAX_AMOUNT */

#define IN_RANGE "WHERE packet_number = ? AND part >= ? AND part < ? ORDER BY part"

static const struct db_column share_columns[] = {
    DB_COLUMN(struct share_part, packet_number, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct share_part, part, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct share_part, shares, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_column hash_columns[] = {
    DB_COLUMN(struct share_part, packet_number, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct share_part, part, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN_AS("marks", struct share_part, hashes, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table shares_table =
    DB_TABLE("bida_shares", struct share_part, share_columns);
static const struct db_table hashes_table =
    DB_TABLE("bida_shares", struct share_part, hash_columns);

static struct slice pack(struct arena *arena, const int64_t *shares, int64_t count)
{
    struct buf packed = buf_in(arena);

    buf_reserve(&packed, 2 * (size_t)count); /* enough for shares of up to 163 yuan */
    for (int64_t i = 0; i < count; i++) {
        int64_t rest = shares[i];

        for (; rest > DIGIT_MASK; rest >>= DIGIT_BITS)
            buf_add_char(&packed, (char)((rest & DIGIT_MASK) | MORE_DIGITS));
        buf_add_char(&packed, (char)rest);
    }
    return buf_slice(&packed);
}

/* Takes the next share off `packed`; 0 at its end. */
static int64_t unpack_next(struct slice *packed)
{
    int64_t share = 0;

    for (int shift = 0; shift <= LAST_SHIFT && packed->size > 0; shift += DIGIT_BITS) {
        unsigned char digit = (unsigned char)*packed->data++;

        packed->size--;
        share |= (int64_t)(digit & DIGIT_MASK) << shift;
        if ((digit & MORE_DIGITS) == 0)
            return share;
    }
    return 0;
}

struct list shares_pack(struct arena *arena, const int64_t *shares, int64_t count)
{
    struct list parts = list_in(arena);

    for (int64_t first = 0; first < count; first += SHARES_PER_PART) {
        struct share_part *part = arena_zalloc(arena, sizeof *part);

        part->part = first / SHARES_PER_PART;
        part->shares = pack(arena, shares + first, min_i64(SHARES_PER_PART, count - first));
        list_append(&parts, part);
    }
    return parts;
}

void shares_insert(struct txn *txn, const struct packet *packet, const struct list *parts)
{
    REQUIRE((int64_t)parts->count * SHARES_PER_PART >= packet->share_count);
    LIST_EACH (struct share_part, part, parts)
        part->packet_number = packet->number;
    db_write(txn->db, &shares_table, DB_INSERT, parts);
}

int64_t *shares_read(struct txn *txn, struct arena *arena, const struct packet *packet,
                     int64_t skipped, int64_t count)
{
    int64_t end = skipped + count;
    int64_t *shares = arena_zalloc(arena, (size_t)count * sizeof *shares);
    struct list parts = db_select(txn->db, arena, &shares_table, IN_RANGE,
                                  DB_ARGS(db_int(packet->number), db_int(skipped / SHARES_PER_PART),
                                          db_int((end + SHARES_PER_PART - 1) / SHARES_PER_PART)));

    LIST_EACH (struct share_part, part, &parts) {
        int64_t first = part->part * SHARES_PER_PART;

        for (int64_t i = first; i < min_i64(end, first + SHARES_PER_PART); i++) {
            int64_t share = unpack_next(&part->shares);

            if (i >= skipped)
                shares[i - skipped] = share;
        }
    }
    return shares;
}

void shares_write_hashes(struct txn *txn, const struct list *parts)
{
    db_write(txn->db, &hashes_table, DB_UPDATE, parts);
}

struct list shares_read_hashes(struct txn *txn, struct arena *arena, const struct packet *packet,
                               int64_t first_part, int64_t end_part)
{
    return db_select(txn->db, arena, &hashes_table, IN_RANGE,
                     DB_ARGS(db_int(packet->number), db_int(first_part), db_int(end_part)));
}

void shares_delete(struct txn *txn, const struct packet *packet)
{
    db_exec(txn->db, "DELETE FROM bida_shares WHERE packet_number = ?",
            DB_ARGS(db_int(packet->number)));
}
