#include "core/engine/store_clock.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/clock.h"

#define CHECK_EVERY_MS SECOND_MS

/* The store's time is saved this often. On a shared store, other nodes check theirs against it. */
#define SAVE_EVERY_MS MINUTE_MS
#define SHARED_SAVE_EVERY_MS (5 * SECOND_MS)

/* Readings of the date and of the steady clock are each rounded, so they can differ by this. */
#define ROUNDING_MS 2

#define ONLY_ROW 1

struct clock_row {
    int64_t id;
    int64_t seen_at; /* a time that the store's clock has reached */
    int64_t boot_id; /* of the machine that saved the row */
    int64_t boot_time;
    const char *steps; /* pairs of numbers, as in struct date_step */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct clock_row, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct clock_row, seen_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct clock_row, boot_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct clock_row, boot_time, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct clock_row, steps, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_clock", struct clock_row, columns);

struct check {
    int64_t date_ms;
    int64_t since_boot_ms;
    struct clock_row row;
    bool is_row_stored;
    struct calendar calendar;
    int64_t now_ms;
    bool has_stepped;
};

uint64_t store_clock_wait_key(void)
{
    return txn_wait_key("clock", "", "");
}

bool store_clock_needs_check(const struct store_clock *clock, const struct txn *txn)
{
    return txn->has_date_stepped || txn->now_ms >= clock->checked_at_ms + CHECK_EVERY_MS;
}

static void parse_steps(const char *text, struct calendar *calendar)
{
    char *rest = (char *)text;

    calendar->step_count = 0;
    for (int64_t at_ms; (at_ms = strtoll(rest, &rest, 10)) != 0;)
        calendar_add_step(calendar, (struct date_step){ at_ms, strtoll(rest, &rest, 10) });
}

static const char *format_steps(struct arena *arena, const struct calendar *calendar)
{
    struct buf text = buf_in(arena);

    for (size_t i = 0; i < calendar->step_count; i++) {
        buf_printf(&text, "%" PRId64 " %" PRId64 " ", calendar->steps[i].at_ms,
                   calendar->steps[i].skew_ms);
    }
    return buf_text(&text);
}

/* Returns the store's time by this node's steady clock, or 0 if that cannot tell. */
static int64_t own_time(const struct store_clock *clock, const struct txn *txn,
                        const struct check *check)
{
    const struct clock_row *row = &check->row;

    if (clock->boot_time_ms == 0) {
        bool is_same_boot = row->boot_id != 0 && row->boot_id == clock->boot_id;

        return is_same_boot && !db_is_shared(txn->db) ? row->boot_time + check->since_boot_ms : 0;
    }

    /* If another node has saved the time since the last check, it cannot be much later now. */
    int64_t own_ms = clock->boot_time_ms + check->since_boot_ms;
    int64_t latest_ms = row->seen_at + (own_ms - clock->checked_at_ms) + CALENDAR_SMALLEST_STEP_MS;

    return row->seen_at != clock->seen_at_ms && own_ms > latest_ms ? 0 : own_ms;
}

static void read_row_and_judge(const struct store_clock *clock, struct txn *txn,
                               struct check *check, enum db_locking locking)
{
    const struct clock_row *row =
        list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_int(ONLY_ROW)), locking));

    check->date_ms = db_date_ms(txn->db);
    check->since_boot_ms = clock_since_boot_ms();
    check->is_row_stored = row != NULL;
    check->row = row != NULL ? *row : (struct clock_row){ .id = ONLY_ROW, .steps = "" };
    parse_steps(check->row.steps, &check->calendar);

    int64_t by_date_ms = check->date_ms - calendar_skew_of(&check->calendar);
    int64_t now_ms = own_time(clock, txn, check);

    /* A steady clock is also behind after its virtual machine was paused. */
    if (now_ms <= check->row.seen_at - CALENDAR_SMALLEST_STEP_MS || now_ms == 0)
        now_ms = max_i64(by_date_ms, check->row.seen_at);

    check->has_stepped = llabs(now_ms - by_date_ms) >= CALENDAR_SMALLEST_STEP_MS;
    check->now_ms = check->has_stepped ? now_ms : by_date_ms;
    check->calendar.boot_time_ms = check->now_ms - check->since_boot_ms;
}

static bool needs_saving(const struct store_clock *clock, const struct txn *txn,
                         const struct check *check)
{
    int64_t every_ms = db_is_shared(txn->db) ? SHARED_SAVE_EVERY_MS : SAVE_EVERY_MS;

    return check->has_stepped || clock->boot_time_ms == 0 ||
           check->now_ms >= check->row.seen_at + every_ms;
}

static void record_step(struct txn *txn, struct check *check)
{
    int64_t skew_ms = check->date_ms - check->now_ms;
    int64_t step_ms = skew_ms - calendar_skew_of(&check->calendar);
    struct buf length = buf_in(txn->arena);

    calendar_add_step(&check->calendar, (struct date_step){ check->now_ms, skew_ms });
    duration_format(&length, llabs(step_ms));
    txn_log(txn, LOG_WARN, "the date was set %s by %s; leases and delays keep their length",
            step_ms > 0 ? "forward" : "back", buf_text(&length));
}

static void save_row(const struct store_clock *clock, struct txn *txn, struct check *check)
{
    struct list rows = list_of(txn->arena, &check->row);

    if (check->has_stepped)
        record_step(txn, check);
    check->row.seen_at = check->now_ms;
    check->row.boot_id = clock->boot_id;
    check->row.boot_time = check->calendar.boot_time_ms;
    check->row.steps = format_steps(txn->arena, &check->calendar);
    db_write(txn->db, &table, check->is_row_stored ? DB_UPDATE : DB_INSERT, &rows);
}

static void publish(void *subject, bool committed)
{
    if (committed)
        calendar_publish(subject);
}

void store_clock_check(struct store_clock *clock, struct txn *txn)
{
    struct check *check = arena_zalloc(txn->arena, sizeof *check);
    struct store_clock *next = arena_alloc(txn->arena, sizeof *next);

    read_row_and_judge(clock, txn, check, DB_NO_LOCK);

    /* A time that a reply has shown must keep its date, so a step comes after all such times. */
    if (check->has_stepped)
        clock_sleep_ms(ROUNDING_MS);
    if (needs_saving(clock, txn, check)) {
        /* Another node may have recorded a step that this connection has not seen yet. */
        db_read_date(txn->db);
        read_row_and_judge(clock, txn, check, DB_LOCK);
        save_row(clock, txn, check);
    }

    /* The rest of this commit writes its replies now, with times that are after the step. */
    if (check->has_stepped)
        calendar_publish_steps(&check->calendar);

    txn->now_ms = check->now_ms;
    txn->date_ms = check->date_ms;
    *next = (struct store_clock){ clock->boot_id, check->calendar.boot_time_ms, check->now_ms,
                                  check->row.seen_at };
    txn_copy_on_commit(txn, clock, next, sizeof *clock);
    txn_on_end(txn, publish, &check->calendar);
}
