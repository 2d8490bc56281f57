/* store_clock.h - keeps the store's clock even, by recording each step of the date (calendar.h).
 * Engine threads only, and one operation at a time.
 *
 * A node notices a step by its own steady clock. It cannot tell a date that was set forward while
 * its machine was off from the time that has passed. */
#ifndef CORE_ENGINE_STORE_CLOCK_H
#define CORE_ENGINE_STORE_CLOCK_H

#include "core/engine/txn.h"

/* This is what a node knew after its last check. It starts as zeros. */
struct store_clock {
    int64_t boot_id;
    int64_t boot_time_ms; /* as in struct calendar */
    int64_t checked_at_ms;
    int64_t seen_at_ms; /* as the store had it */
};

/* This key is signalled by a transaction that finds that the date has stepped. */
uint64_t store_clock_wait_key(void);

bool store_clock_needs_check(const struct store_clock *clock, const struct txn *txn);

/* Records a step if there has been one, and corrects the transaction's time. The first check must
 * commit before any other operation runs. */
void store_clock_check(struct store_clock *clock, struct txn *txn);

#endif
