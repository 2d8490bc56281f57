/* parts.h - what feature.c plugs in. The context of each is the struct alerts. Private to alerts/.
 */
#ifndef CORE_ALERTS_PARTS_H
#define CORE_ALERTS_PARTS_H

#include "core/alerts/alerts.h"

extern const struct route alert_routes[];

void alerts_write_metrics(void *context, struct txn *txn, struct buf *out);

/* This periodic job raises and resolves the alerts about queues, and prunes old alerts. */
int64_t alerts_check_queues(void *context, struct txn *txn);

/* Raises and resolves the alerts about destinations that are down, throttled or paused. */
void alerts_on_health_change(void *context, struct txn *txn, const struct destination *destination,
                             const struct health *health);

#endif
