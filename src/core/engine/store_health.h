/* store_health.h - what the workers report about the store. Any thread. Private to engine/. */
#ifndef CORE_ENGINE_STORE_HEALTH_H
#define CORE_ENGINE_STORE_HEALTH_H

#include <pthread.h>
#include <stdatomic.h>

#include "db/db.h"

struct store_health {
    pthread_mutex_t lock;
    struct err fault; /* why the store cannot be written; RC_OK if it can */
    atomic_bool has_fault;
    atomic_bool is_unreachable;              /* it cannot be read either */
    atomic_int_fast64_t recovering_until_ms; /* by the steady clock */

    atomic_int_fast64_t commits;
    atomic_int_fast64_t rollbacks;
    atomic_int_fast64_t operations;
    atomic_int_fast64_t statements;
};

/* A worker calls this after each transaction. It logs only when the store starts or stops
 * failing. */
void store_health_record(struct store_health *health, const struct db *db, enum db_access access,
                         const struct err *outcome);

void store_health_count(struct store_health *health, enum rc outcome, size_t operations,
                        int64_t statements);

/* Tells whether the store is failing, or was failing a moment ago. */
bool store_health_is_recovering(const struct store_health *health);

#endif
