#include "base/clock.h"
#include "base/text/text.h"
#include "features/packets/packets.h"

enum row_column {
    ROW_USER,
    ROW_AMOUNT,
};

/* An id has no character that could end the quotes. */
static const char *query_for(struct arena *arena, const char *query, const char *packet_id)
{
    struct buf sql = buf_in(arena);

    for (const char *mark; (mark = foreign_next_mark(query)) != NULL; query = mark + 1) {
        buf_add(&sql, slice_between(query, mark));
        buf_printf(&sql, "'%s'", packet_id);
    }
    buf_add_text(&sql, query);
    return buf_text(&sql);
}

static enum rc run_query(struct shop *shop, const struct packet *packet)
{
    const char *sql = query_for(shop->arena, shop->ledger->query, packet->id);

    if (shop->db == NULL || clock_steady_ms() > shop->used_at_ms + FOREIGN_IDLE_S * SECOND_MS) {
        foreign_close(shop->db);
        shop->db = foreign_open(shop->ledger->url, &shop->fault);
    }
    if (shop->db == NULL || foreign_query(shop->db, sql, &shop->rows, &shop->fault) != RC_OK)
        return shop->fault.rc;
    shop->used_at_ms = clock_steady_ms();

    LIST_EACH (struct slice, row, &shop->rows) {
        if (row[ROW_USER].data == NULL || row[ROW_AMOUNT].data == NULL) {
            return err_set(&shop->fault, RC_INVALID,
                           "each row must have a user and then an amount, and neither NULL");
        }
        if (map_get(&shop->unmatched, row[ROW_USER]) == NULL)
            map_put(&shop->unmatched, row[ROW_USER], row);
    }
    return RC_OK;
}

void shop_load(struct shop *shop, const struct packet *packet)
{
    const struct ledger *ledger = shop->ledger;

    if (ledger == NULL || shop->fault.rc != RC_OK ||
        !text_is_name(packet->id, PACKET_ID_MAX_SIZE, PACKET_ID_PUNCTUATION) ||
        (packet->ended_at != 0 && packet->ended_at < clock_wall_ms() - ledger->within_ms))
        return;

    shop->arena = arena_new();
    shop->rows = list_in(shop->arena);
    shop->unmatched = map_in(shop->arena);
    if (run_query(shop, packet) != RC_OK)
        shop_unload(shop);
}

/* A DECIMAL column gives 120.00 for 120. */
static bool is_amount(struct slice text, int64_t amount)
{
    const char *point = memchr(text.data, '.', text.size);
    struct slice whole = point == NULL ? text : slice_between(text.data, point);
    int64_t value;

    for (size_t i = whole.size + 1; i < text.size; i++) {
        if (text.data[i] != '0')
            return false;
    }
    return text_to_int(whole, &value) && value == amount;
}

void shop_match(struct shop *shop, struct audit_run *audit_run, const struct claim *claim)
{
    if (shop->arena == NULL)
        return;

    struct slice *row = map_get(&shop->unmatched, slice_of(claim->user_id));

    if (row == NULL || row[ROW_AMOUNT].data == NULL) {
        if (claim->claimed_at + shop->ledger->grace_ms <= audit_run->txn.now_ms) {
            audit_run_report(audit_run, "shop_differs",
                             "the shop has no row for claim %" PRId64 ", of the user %s",
                             claim->seq, claim->user_id);
        }
        return;
    }
    if (!is_amount(row[ROW_AMOUNT], claim->amount)) {
        audit_run_report(audit_run, "shop_differs",
                         "claim %" PRId64 ", of the user %s, is " AMOUNT
                         ", but the shop has " AMOUNT_MARK "%s" AMOUNT_MARK,
                         claim->seq, claim->user_id, claim->amount, row[ROW_AMOUNT].data);
    }
    row[ROW_AMOUNT] = NO_SLICE; /* it is matched */
}

void shop_report_rest(struct shop *shop, struct audit_run *audit_run)
{
    if (shop->fault.rc != RC_OK && !shop->has_told_fault) {
        shop->has_told_fault = true;
        audit_run_report(audit_run, "not_checked",
                         "the shop's query failed, for this and any older packet: %s",
                         shop->fault.detail);
    }
    if (shop->arena == NULL)
        return;

    LIST_EACH (struct slice, row, &shop->rows) {
        bool is_repeat = map_get(&shop->unmatched, row[ROW_USER]) != row;

        if (row[ROW_AMOUNT].data != NULL) {
            audit_run_report(audit_run, "shop_differs", "the shop has %s row for the user %s%s",
                             is_repeat ? "another" : "a",
                             text_excerpt(shop->arena, row[ROW_USER], CLAIMER_MAX_SIZE),
                             is_repeat ? "" : ", who has no claim");
        }
    }
}

void shop_unload(struct shop *shop)
{
    arena_free(shop->arena);
    shop->arena = NULL;
}
