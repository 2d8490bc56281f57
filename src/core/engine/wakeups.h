/* wakeups.h - carries signals between the nodes of a shared store. Private to engine/.
 *
 * Every topic belongs to one of a few bells. A connection that writes has a row of its own, with a
 * number for each bell, and changes those of the topics that it signals in the same commit. Each
 * node reads all the rows many times a second, and wakes what waits on a bell that has changed.
 * So an idle node costs the database one tiny query, however much it waits for. */
#ifndef CORE_ENGINE_WAKEUPS_H
#define CORE_ENGINE_WAKEUPS_H

#include "core/engine/txn.h"

#define WAKEUP_BUCKETS 128

struct backlog;

static inline size_t wakeup_bucket(uint64_t wait_key)
{
    return wait_key % WAKEUP_BUCKETS;
}

struct wakeups {
    uint16_t stamps[WAKEUP_BUCKETS];
};

/* Changes the stamps of the transaction's signals. A writer calls it just before the commit. */
void wakeups_send(struct wakeups *wakeups, struct txn *txn);

/* This operation polls the rows. It runs on a reader until the engine stops. */
struct wakeup_listener {
    struct op op;
    struct backlog *backlog;
    uint64_t digests[WAKEUP_BUCKETS]; /* for each bucket, a digest of all the rows */
};

void wakeup_listener_init(struct wakeup_listener *listener, struct backlog *backlog);

#endif
