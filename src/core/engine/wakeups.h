/* wakeups.h - carries signals between the nodes of a shared store. Private to engine/.
 *
 * Every topic belongs to one of a few bells. A connection that writes has a row of its own, with a
 * number for each bell, and changes those of the topics that it signals in the same commit. Each
 * node reads all the rows many times a second, and wakes what waits on a bell that has changed.
 * So an idle node costs the database one tiny query, however much it waits for. */
#ifndef ENGINE_WAKEUPS_H
#define ENGINE_WAKEUPS_H

#include "core/engine/txn.h"

#define BELL_COUNT 128

struct backlog;

static inline size_t bell_of(uint64_t topic)
{
    return topic % BELL_COUNT;
}

/* One connection's row. Only on its thread. */
struct bells {
    uint16_t rings[BELL_COUNT];
};

/* Just before the commit: rings the bells of the transaction's signals. */
void bells_ring(struct bells *bells, struct txn *txn);

/* The operation that listens. It runs on a reader until the engine stops. */
struct bell_listener {
    struct op op;
    struct backlog *sleepers;
    uint64_t heard[BELL_COUNT]; /* for each bell, a digest of all the rows */
};

void bell_listener_init(struct bell_listener *listener, struct backlog *sleepers);

#endif
