/* subscriptions.h - the jobs that call a feed's sender: to subscribe a number at an aggregator, or
 * to confirm a subscription. Each feed that has a `key` has a queue for them. */
#ifndef TRACKING_UPDATES_SUBSCRIPTIONS_H
#define TRACKING_UPDATES_SUBSCRIPTIONS_H

#include "features/tracking/updates/parcel_update.h"

/* For the thread that starts the server. */
void subscribing_add_queues(struct tracking *tracking);

/* The rest are for engine threads. Gives the job, which is stored as the desk closes. */
const struct job *subscribing_order(struct parcel_update *parcel_update, const char *feed_name,
                                    const char *order, int64_t delay_ms);

/* Orders a subscription unless the parcel has one with this phone, or one is on its way. Gives its
 * job, or NULL if that has been pruned. */
const struct job *subscribing_ensure(struct parcel_update *parcel_update, const struct feed *feed,
                                     struct parcel *parcel, const struct feed_request *request);

#endif
