/* counter.h - the latest times at which something happened to one phone: a code was posted
 * for it, or a message failed. Caps and alerts count within a sliding window of them. The functions
 * that take a transaction are for engine threads; the rest are pure. */
#ifndef MESSAGES_POLICY_WINDOW_COUNTER_H
#define MESSAGES_POLICY_WINDOW_COUNTER_H

#include "core/engine/txn.h"
#include "messages/records/message.h"

/* What is tallied: a message_kind, or one of these. */
enum {
    WINDOW_COUNTER_ANY_KIND = KIND_COUNT, /* but codes */
    WINDOW_COUNTER_FAILURES,
    WINDOW_COUNTER_CATEGORY_COUNT,
};

struct window_counter {
    const char *name;
    int64_t expires_at;
    const char *times; /* newest first, each followed by a space; may be NULL */
};

/* At most so many within so long. */
struct window {
    int64_t max;
    int64_t period_ms;
};

const char *window_counter_name(struct arena *arena, const struct message *message, int category);

/* How long until the window has room for one more. 0 if it has now. */
int64_t window_counter_wait_ms(const struct window_counter *counter, struct window window,
                               int64_t now_ms);

/* Adds the present time, and keeps as much as `window` can ask about. */
void window_counter_add(struct window_counter *counter, struct moment at, struct window window);

/* Takes out one time, if it is there. */
void window_counter_remove(struct window_counter *counter, struct arena *arena, int64_t at_ms);

/* Locks the tallies of these names, and gives each by its name. */
struct map window_counters_lock(struct txn *txn, const struct list *names);

/* Stores them. `names` may repeat. */
void window_counters_write(struct txn *txn, const struct map *counters, const struct list *names);

void window_counters_erase(struct txn *txn, const char *tenant, const char *recipient);

/* Deletes up to `limit` that no window reaches any more, and returns how many. */
size_t window_counters_prune(struct txn *txn, size_t limit);

#endif
