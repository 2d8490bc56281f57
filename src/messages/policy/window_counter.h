/* window_counter.h - counts events in a sliding window, such as the messages or failures of one
 * phone. The functions that take a transaction are for engine threads. The rest are pure. */
#ifndef MESSAGES_POLICY_WINDOW_COUNTER_H
#define MESSAGES_POLICY_WINDOW_COUNTER_H

#include "core/engine/txn.h"
#include "messages/records/message.h"

/* A counter's category is a message_kind, or one of these. */
enum {
    WINDOW_COUNTER_ANY_KIND = KIND_COUNT, /* It counts every kind except codes. */
    WINDOW_COUNTER_FAILURES,
    WINDOW_COUNTER_VERIFICATIONS,
    WINDOW_COUNTER_CATEGORY_COUNT,
};

struct window_counter {
    const char *name;
    int64_t expires_at;
    const char *times; /* The newest is first, and a space follows each. It may be NULL. */
};

/* A window allows at most `max` events in `period_ms`. */
struct window {
    int64_t max;
    int64_t period_ms;
};

const char *window_counter_name(struct arena *arena, const struct message *message, int category);

/* Returns how long it is until the window has room for one more, or 0. */
int64_t window_counter_wait_ms(const struct window_counter *counter, struct window window,
                               int64_t now_ms);

/* Adds the present time, and keeps only as many times as `window` needs. */
void window_counter_add(struct window_counter *counter, struct moment at, struct window window);

/* Removes one time, if the counter has it. */
void window_counter_remove(struct window_counter *counter, struct arena *arena, int64_t at_ms);

/* Locks the counters that have these names, and returns them by name. */
struct map window_counters_lock(struct txn *txn, const struct list *names);

/* Stores the counters that have these names. A name may repeat. */
void window_counters_write(struct txn *txn, const struct map *counters, const struct list *names);

void window_counters_erase(struct txn *txn, const char *tenant, const char *recipient);

/* Deletes up to `limit` counters that are older than their windows, and returns how many. */
size_t window_counters_prune(struct txn *txn, size_t limit);

#endif
