/* health_store.h - the SQL of providers' health, which all nodes share, and what must commit with a
 * change of it. Engine threads only. */
#ifndef MESSAGES_HEALTH_STORE_H
#define MESSAGES_HEALTH_STORE_H

#include "messages/messages.h"

/* A struct health for each of `providers`, in order, without a lock. */
struct list health_store_read(struct txn *txn, const struct list *providers);

struct health *health_store_lock(struct txn *txn, const struct provider *provider);

/* NULL if another transaction has it locked. A lane holds jobs that a report may be waiting for, so
 * it must not wait in turn. */
struct health *health_store_try_lock(struct txn *txn, const struct provider *provider);

void health_store_write(struct txn *txn, const struct health *health);

/* Writes it, and if its state is no longer `before`, logs that, raises or ends the alert, and wakes
 * whoever sends. */
void health_store_save(const struct messages *messages, struct txn *txn,
                       const struct provider *provider, const struct health *health,
                       enum provider_state before);

#endif
