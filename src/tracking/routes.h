/* routes.h - the routes of tracking. Their context is the struct tracking. */
#ifndef TRACKING_ROUTES_H
#define TRACKING_ROUTES_H

#include "api/actions.h"
#include "node/erasure.h"
#include "tracking/tracking.h"

extern const struct route scan_routes[];
extern const struct route register_routes[];
extern const struct route parcel_query_routes[];
extern const struct route carrier_routes[];
extern const struct route code_routes[];

extern const struct eraser parcel_erasers[];

/* Appends a hook for each URL at which a carrier or an aggregator pushes. */
void pushes_add_hooks(void *self, struct list *hooks);

/* The periodic job that marks silent parcels, raises the alert for them, and prunes old ones. */
int64_t watch_parcels(void *context, struct txn *txn);

void tracking_write_metrics(void *context, struct txn *txn, struct buf *out);

/* In a route's `read`: the first and the second part of the path. NULL if it is refused. */
const char *route_read_carrier(struct request *request);
const char *route_read_number(struct request *request);

/* Logs what the caller did to a carrier, or to the part of it that `rest` names. */
void route_record_carrier(struct txn *txn, const struct request *request, const char *verb,
                          const char *rest, struct action details);

#endif
