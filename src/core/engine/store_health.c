#include "core/engine/store_health.h"

#include "base/clock.h"
#include "base/os/log.h"

/* Long enough for bida's own reports, and for those of clients that honour Retry-After. */
#define RECOVERY_MS (3 * SECOND_MS)

static void note_fault(struct vitals *vitals, const struct err *fault, bool is_away)
{
    pthread_mutex_lock(&vitals->lock);
    if (strcmp(fault->detail, vitals->fault.detail) != 0)
        log_line(LOG_ERROR, "the store failed: %s", fault->detail);
    if (fault->rc == RC_UNAVAILABLE)
        vitals->fault = *fault;
    else
        err_set(&vitals->fault, RC_UNAVAILABLE, "the database is not answering");
    vitals->has_fault = true;
    vitals->is_away = is_away;
    vitals->recovering_until_ms = UNLIMITED;
    pthread_mutex_unlock(&vitals->lock);
}

static void note_recovery(struct vitals *vitals)
{
    pthread_mutex_lock(&vitals->lock);
    if (vitals->has_fault)
        log_line(LOG_INFO, "the store works again");
    err_clear(&vitals->fault);
    vitals->has_fault = false;
    vitals->is_away = false;
    vitals->recovering_until_ms = clock_steady_ms() + RECOVERY_MS;
    pthread_mutex_unlock(&vitals->lock);
}

void vitals_note_health(struct vitals *vitals, const struct db *db, enum db_access access,
                        const struct err *outcome)
{
    if (db_is_away(db) || (outcome->rc == RC_UNAVAILABLE && access == DB_READ_WRITE))
        note_fault(vitals, outcome, db_is_away(db));

    if (outcome->rc != RC_OK || !vitals->has_fault)
        return;

    /* A store that is full, read-only or waiting for a replica can still be read. */
    if (db_has_written(db))
        note_recovery(vitals);
    else
        vitals->is_away = false;
}

void vitals_count(struct vitals *vitals, enum rc outcome, size_t operations, int64_t statements)
{
    if (outcome != RC_OK) {
        vitals->rollbacks++;
        return;
    }
    vitals->commits++;
    vitals->operations += (int64_t)operations;
    vitals->statements += statements;
}

bool vitals_are_recovering(const struct vitals *vitals)
{
    return clock_steady_ms() < vitals->recovering_until_ms;
}
