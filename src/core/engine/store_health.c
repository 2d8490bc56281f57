#include "core/engine/internal.h"

#include "base/clock.h"
#include "base/os/log.h"

/* This is long enough for bida's own reports, and for those of clients that honour Retry-After. */
#define RECOVERY_MS (3 * SECOND_MS)

static void record_fault(struct store_health *health, const struct err *fault, bool is_unreachable)
{
    pthread_mutex_lock(&health->lock);
    if (strcmp(fault->detail, health->fault.detail) != 0)
        log_line(LOG_ERROR, "the store failed: %s", fault->detail);
    if (fault->rc == RC_UNAVAILABLE)
        health->fault = *fault;
    else
        err_set(&health->fault, RC_UNAVAILABLE, "the database is not answering");
    health->has_fault = true;
    health->is_unreachable = is_unreachable;
    health->recovering_until_ms = UNLIMITED;
    pthread_mutex_unlock(&health->lock);
}

static void record_recovery(struct store_health *health)
{
    pthread_mutex_lock(&health->lock);
    if (health->has_fault)
        log_line(LOG_INFO, "the store works again");
    err_clear(&health->fault);
    health->has_fault = false;
    health->is_unreachable = false;
    health->recovering_until_ms = clock_steady_ms() + RECOVERY_MS;
    pthread_mutex_unlock(&health->lock);
}

void store_health_record(struct store_health *health, const struct db *db, enum db_access access,
                         const struct err *outcome)
{
    if (db_is_unreachable(db) || (outcome->rc == RC_UNAVAILABLE && access == DB_READ_WRITE))
        record_fault(health, outcome, db_is_unreachable(db));

    if (outcome->rc != RC_OK || !health->has_fault)
        return;

    /* A store that is full, read-only or waiting for a replica can still be read. */
    if (db_has_written(db))
        record_recovery(health);
    else
        health->is_unreachable = false;
}
