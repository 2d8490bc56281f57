/* wakeups.h - carries signals between the nodes of a shared store. Private to engine/.
 *
 * Every topic belongs to one of a few bells. A connection that writes has a row of its own, with a
 * number for each bell, and changes those of the topics that it signals in the same commit. Each
 * node reads all the rows many times a second, and wakes what waits on a bell that has changed.
 * So an idle node costs the database one tiny query, however much it waits for. */
#ifndef ENGINE_WAKEUPS_H
#define ENGINE_WAKEUPS_H

#include "core/engine/txn.h"

#define WAKEUP_COUNT 128

struct backlog;

static inline size_t wakeup_of(uint64_t wait_key)
{
    return wait_key % WAKEUP_COUNT;
}

/* One connection's row. Only on its thread. */
struct wakeups {
    uint16_t rings[WAKEUP_COUNT];
};

/* Just before the commit: rings the bells of the transaction's signals. */
void wakeups_send(struct wakeups *wakeups, struct txn *txn);

/* The operation that listens. It runs on a reader until the engine stops. */
struct wakeup_listener {
    struct op op;
    struct backlog *sleepers;
    uint64_t heard[WAKEUP_COUNT]; /* for each bell, a digest of all the rows */
};

void wakeup_listener_init(struct wakeup_listener *listener, struct backlog *sleepers);

#endif
