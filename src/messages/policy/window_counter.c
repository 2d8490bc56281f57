#include "messages/policy/window_counter.h"

#include <stdlib.h>

#include "base/text/text.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct window_counter, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct window_counter, expires_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct window_counter, times, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_tallies", struct window_counter, columns);

const char *window_counter_name(struct arena *arena, const struct message *message, int category)
{
    return arena_printf(arena, "%s %s %d", message->tenant, message->recipient, category);
}

/* Returns the text that follows the first `count` times. */
static const char *skip(const char *times, int64_t count)
{
    for (; count > 0 && *times != '\0'; count--)
        times = strchr(times, ' ') + 1;
    return times;
}

int64_t window_counter_wait_ms(const struct window_counter *counter, struct window window,
                               int64_t now_ms)
{
    const char *deciding = skip(text_or(counter->times, ""), window.max - 1);

    if (*deciding == '\0')
        return 0;
    return max_i64(0, strtoll(deciding, NULL, 10) + window.period_ms - now_ms);
}

void window_counter_add(struct window_counter *counter, struct moment at, struct window window)
{
    const char *old = text_or(counter->times, "");
    int kept_size = (int)(skip(old, window.max - 1) - old);

    counter->times = arena_printf(at.arena, "%" PRId64 " %.*s", at.now_ms, kept_size, old);
    counter->expires_at = at.now_ms + window.period_ms;
}

void window_counter_remove(struct window_counter *counter, struct arena *arena, int64_t at_ms)
{
    const char *times = text_or(counter->times, "");

    for (const char *at = times; *at != '\0'; at = skip(at, 1)) {
        if (strtoll(at, NULL, 10) == at_ms) {
            counter->times = arena_printf(arena, "%.*s%s", (int)(at - times), times, skip(at, 1));
            return;
        }
    }
}

struct map window_counters_lock(struct txn *txn, const struct list *names)
{
    return db_lock_named(txn->db, txn->arena, &table, names);
}

void window_counters_write(struct txn *txn, const struct map *counters, const struct list *names)
{
    struct list rows = map_pick(counters, names);

    db_write(txn->db, &table, DB_UPDATE, &rows);
}

void window_counters_erase(struct txn *txn, const char *tenant, const char *recipient)
{
    const struct message key = { .tenant = tenant, .recipient = recipient };

    for (int category = 0; category < WINDOW_COUNTER_CATEGORY_COUNT; category++) {
        struct window_counter counter = { .name = window_counter_name(txn->arena, &key, category) };
        struct list rows = list_of(txn->arena, &counter);

        db_write(txn->db, &table, DB_DELETE, &rows);
    }
}

size_t window_counters_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE expires_at <= ? ORDER BY expires_at LIMIT ? {lock_free}",
                              DB_ARGS(db_int(txn->now_ms), db_int((int64_t)limit)));
}
