/* parts.h - what feature.c plugs in. The context of each is the struct alerts. Private to alerts/.
 */
#ifndef ALERTS_PARTS_H
#define ALERTS_PARTS_H

#include "core/alerts/alerts.h"

extern const struct route alert_routes[];

void alerts_write_metrics(void *context, struct txn *txn, struct buf *out);

/* The periodic job that raises and resolves the alerts about queues, and prunes old alerts. */
int64_t watch_run(void *context, struct txn *txn);

/* Raises and resolves the alerts about destinations that are down, throttled or paused. */
void outage_alerts_follow(void *context, struct txn *txn, const struct destination *destination,
                          const struct health *health);

#endif
