/* outages.h - the alerts about destinations that are down, throttled or paused. Engine threads
 * only; private to alerts/. */
#ifndef ALERTS_OUTAGES_H
#define ALERTS_OUTAGES_H

#include "alerts/alerts.h"

/* The `changed` of the jobs' health_watcher. Its context is the struct alerts. */
void outage_alerts_follow(void *context, struct txn *txn, const struct destination *destination,
                          const struct health *health);

#endif
