#include "base/calendar.h"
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

    for (const char *mark; (mark = db_next_placeholder(query)) != NULL; query = mark + 1) {
        buf_add(&sql, slice_between(query, mark));
        buf_printf(&sql, "'%s'", packet_id);
    }
    buf_add_text(&sql, query);
    return buf_text(&sql);
}

static enum rc run_query(struct ledger_check *check, const struct packet *packet)
{
    const char *sql = query_for(check->arena, check->ledger->query, packet->id);

    if (check->db == NULL || clock_steady_ms() > check->used_at_ms + FOREIGN_IDLE_S * SECOND_MS) {
        foreign_close(check->db);
        check->db = foreign_open(check->ledger->url, &check->fault);
    }
    if (check->db == NULL || foreign_query(check->db, sql, &check->rows, &check->fault) != RC_OK)
        return check->fault.rc;
    check->used_at_ms = clock_steady_ms();

    LIST_EACH (struct slice, row, &check->rows) {
        if (row[ROW_USER].data == NULL || row[ROW_AMOUNT].data == NULL) {
            return err_set(&check->fault, RC_INVALID,
                           "each row must have a user and then an amount, and neither may be NULL");
        }
        if (map_get(&check->unmatched, row[ROW_USER]) == NULL)
            map_put(&check->unmatched, row[ROW_USER], row);
    }
    return RC_OK;
}

void ledger_check_load(struct ledger_check *check, const struct packet *packet)
{
    const struct ledger *ledger = check->ledger;

    if (ledger == NULL || check->fault.rc != RC_OK ||
        !text_is_name(packet->id, PACKET_ID_MAX_SIZE, PACKET_ID_PUNCTUATION) ||
        (packet->ended_at != 0 && packet->ended_at < calendar_now_ms() - ledger->within_ms))
        return;

    check->arena = arena_new();
    check->rows = list_in(check->arena);
    check->unmatched = map_in(check->arena);
    if (run_query(check, packet) != RC_OK)
        ledger_check_unload(check);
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

void ledger_check_claim(struct ledger_check *check, struct audit_run *run,
                        const struct claim *claim)
{
    if (check->arena == NULL)
        return;

    struct slice *row = map_get(&check->unmatched, slice_of(claim->user_id));

    if (row == NULL || row[ROW_AMOUNT].data == NULL) {
        if (claim->claimed_at + check->ledger->grace_ms <= run->txn.now_ms) {
            audit_run_report(run, "shop_differs",
                             "the shop has no row for claim %" PRId64 ", of the user %s",
                             claim->seq, claim->user_id);
        }
        return;
    }
    if (!is_amount(row[ROW_AMOUNT], claim->amount)) {
        audit_run_report(run, "shop_differs",
                         "claim %" PRId64 ", of the user %s, is " AMOUNT
                         ", but the shop has " AMOUNT_MARK "%s" AMOUNT_MARK,
                         claim->seq, claim->user_id, claim->amount, row[ROW_AMOUNT].data);
    }
    row[ROW_AMOUNT] = NO_SLICE; /* this marks the row as matched */
}

void ledger_check_finish(struct ledger_check *check, struct audit_run *run)
{
    if (check->fault.rc != RC_OK && !check->has_reported_fault) {
        check->has_reported_fault = true;
        audit_run_report(
            run, "not_checked",
            "the shop's query failed, so this packet and older ones were not compared: %s",
            check->fault.detail);
    }
    if (check->arena == NULL)
        return;

    LIST_EACH (struct slice, row, &check->rows) {
        bool is_repeat = map_get(&check->unmatched, row[ROW_USER]) != row;

        if (row[ROW_AMOUNT].data != NULL) {
            audit_run_report(run, "shop_differs",
                             is_repeat ? "the shop has another row for the user %s"
                                       : "the shop has a row for the user %s, who has no claim",
                             text_excerpt(check->arena, row[ROW_USER], CLAIMANT_MAX_SIZE));
        }
    }
}

void ledger_check_unload(struct ledger_check *check)
{
    arena_free(check->arena);
    check->arena = NULL;
}
