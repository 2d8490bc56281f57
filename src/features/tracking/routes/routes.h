/* routes.h - the routes of tracking, whose context is the struct tracking. The readers run on the
 * transport's thread, and the rest on an engine thread. */
#ifndef FEATURES_TRACKING_ROUTES_ROUTES_H
#define FEATURES_TRACKING_ROUTES_ROUTES_H

#include "core/api/action_log.h"
#include "features/tracking/tracking.h"

extern const struct route parcel_event_routes[];
extern const struct route register_routes[];
extern const struct route parcel_query_routes[];
extern const struct route carrier_routes[];
extern const struct route code_routes[];
extern const struct route tracking_page_routes[];

/* These return the first and the second parameter of the path, or NULL if it is refused. */
const char *route_read_carrier(struct request *request);
const char *route_read_number(struct request *request);

/* Logs what the caller did to a carrier, or to the part of it that `rest` names. */
void route_log_carrier_action(struct txn *txn, const struct request *request, const char *verb,
                              const char *rest, struct action details);

#endif
