/* row_lease.h - which node's thread is doing the work of a row, and until when. Engine threads
 * only, with the row locked.
 *
 * Use it for work that a dedicated thread does over many commits, such as an audit or a flush. Any
 * other work should be a job, which has a lease, retries and metrics already. */
#ifndef CORE_ENGINE_ROW_LEASE_H
#define CORE_ENGINE_ROW_LEASE_H

#include "base/crypto.h"
#include "core/engine/txn.h"

struct row_lease {
    int64_t holder;
    int64_t held_until;
};

/* A thread takes one such number when it starts, to identify itself. */
static inline int64_t row_lease_new_holder(void)
{
    return (int64_t)(crypto_random() >> 1);
}

/* Returns how long `holder` must wait for the lease, or 0 if it may take it. A store that is not
 * shared has one node, so any other holder there belongs to a process that has ended. */
static inline int64_t row_lease_wait_ms(const struct txn *txn, struct row_lease lease,
                                        int64_t holder)
{
    if (!db_is_shared(txn->db) || lease.holder == holder)
        return 0;
    return max_i64(0, lease.held_until - txn->now_ms);
}

static inline struct row_lease row_lease_take(const struct txn *txn, int64_t holder, int64_t for_ms)
{
    return (struct row_lease){ holder, txn->now_ms + for_ms };
}

#endif
