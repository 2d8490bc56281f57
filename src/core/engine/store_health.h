/* store_health.h - what the workers report about the store. Any thread. Private to engine/. */
#ifndef ENGINE_STORE_HEALTH_H
#define ENGINE_STORE_HEALTH_H

#include <pthread.h>
#include <stdatomic.h>

#include "db/db.h"

struct store_health {
    pthread_mutex_t lock;
    struct err fault; /* why the store cannot be written; RC_OK if it can */
    atomic_bool has_fault;
    atomic_bool is_away;                     /* it cannot be read either */
    atomic_int_fast64_t recovering_until_ms; /* by the steady clock */

    atomic_int_fast64_t commits;
    atomic_int_fast64_t rollbacks;
    atomic_int_fast64_t operations;
    atomic_int_fast64_t statements;
};

/* After each transaction, with its outcome. Logs when the store starts or stops failing, and not
 * for each transaction in between. */
void store_health_note(struct store_health *store_health, const struct db *db,
                       enum db_access access, const struct err *outcome);

void store_health_count(struct store_health *store_health, enum rc outcome, size_t operations,
                        int64_t statements);

/* Whether the store is failing, or was until a moment ago. */
bool store_health_is_recovering(const struct store_health *store_health);

#endif
