/* window_counter.h - the latest times at which something happened to one phone: a code was posted
 * for it, or a message failed. Caps and alerts count within a sliding window of them. The functions
 * that take a transaction are for engine threads; the rest are pure. */
#ifndef MESSAGES_POLICY_WINDOW_COUNTER_H
#define MESSAGES_POLICY_WINDOW_COUNTER_H

#include "core/engine/txn.h"
#include "messages/records/message.h"

/* What is tallied: a message_kind, or one of these. */
enum {
    TALLY_ANY_KIND = KIND_COUNT, /* but codes */
    TALLY_FAILURES,
    TALLY_SORT_COUNT,
};

struct tally {
    const char *name;
    int64_t expires_at;
    const char *times; /* newest first, each followed by a space; may be NULL */
};

/* At most so many within so long. */
struct window {
    int64_t most;
    int64_t period_ms;
};

const char *tally_name(struct arena *arena, const struct message *message, int sort);

/* How long until the window has room for one more. 0 if it has now. */
int64_t tally_wait_ms(const struct tally *tally, struct window window, int64_t now_ms);

/* Adds the present time, and keeps as much as `window` can ask about. */
void tally_add(struct tally *tally, struct moment at, struct window window);

/* Takes out one time, if it is there. */
void tally_remove(struct tally *tally, struct arena *arena, int64_t at_ms);

/* Locks the tallies of these names, and gives each by its name. */
struct map tallies_lock(struct txn *txn, const struct list *names);

/* Stores them. `names` may repeat. */
void tallies_write(struct txn *txn, const struct map *tallies, const struct list *names);

void tallies_erase(struct txn *txn, const char *tenant, const char *recipient);

/* Deletes up to `limit` that no window reaches any more, and returns how many. */
size_t tallies_prune(struct txn *txn, size_t limit);

#endif
