#include "core/engine/store_health.h"

#include "base/clock.h"
#include "base/os/log.h"

/* Long enough for bida's own reports, and for those of clients that honour Retry-After. */
#define RECOVERY_MS (3 * SECOND_MS)

static void note_fault(struct store_health *store_health, const struct err *fault, bool is_away)
{
    pthread_mutex_lock(&store_health->lock);
    if (strcmp(fault->detail, store_health->fault.detail) != 0)
        log_line(LOG_ERROR, "the store failed: %s", fault->detail);
    if (fault->rc == RC_UNAVAILABLE)
        store_health->fault = *fault;
    else
        err_set(&store_health->fault, RC_UNAVAILABLE, "the database is not answering");
    store_health->has_fault = true;
    store_health->is_away = is_away;
    store_health->recovering_until_ms = UNLIMITED;
    pthread_mutex_unlock(&store_health->lock);
}

static void note_recovery(struct store_health *store_health)
{
    pthread_mutex_lock(&store_health->lock);
    if (store_health->has_fault)
        log_line(LOG_INFO, "the store works again");
    err_clear(&store_health->fault);
    store_health->has_fault = false;
    store_health->is_away = false;
    store_health->recovering_until_ms = clock_steady_ms() + RECOVERY_MS;
    pthread_mutex_unlock(&store_health->lock);
}

void store_health_note(struct store_health *store_health, const struct db *db,
                       enum db_access access, const struct err *outcome)
{
    if (db_is_away(db) || (outcome->rc == RC_UNAVAILABLE && access == DB_READ_WRITE))
        note_fault(store_health, outcome, db_is_away(db));

    if (outcome->rc != RC_OK || !store_health->has_fault)
        return;

    /* A store that is full, read-only or waiting for a replica can still be read. */
    if (db_has_written(db))
        note_recovery(store_health);
    else
        store_health->is_away = false;
}

void store_health_count(struct store_health *store_health, enum rc outcome, size_t operations,
                        int64_t statements)
{
    if (outcome != RC_OK) {
        store_health->rollbacks++;
        return;
    }
    store_health->commits++;
    store_health->operations += (int64_t)operations;
    store_health->statements += statements;
}

bool store_health_is_recovering(const struct store_health *store_health)
{
    return clock_steady_ms() < store_health->recovering_until_ms;
}
