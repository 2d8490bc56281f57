/* routes.h - the API of batches, one table for each file. Their context is the struct batches.
 * Private to batches/. */
#ifndef BATCHES_ROUTES_H
#define BATCHES_ROUTES_H

#include "batches/batches.h"
#include "batches/store.h"

extern const struct route batch_post_routes[];
extern const struct route batch_query_routes[];
extern const struct route batch_manage_routes[];

/* The batch whose {id} is in the path. If the caller has none, refuses and returns NULL. */
struct batch *route_find_batch(struct txn *txn, struct request *request, enum db_locking locking);

void batches_audit(void *context, struct audit_run *audit_run);

#endif
