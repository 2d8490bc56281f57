/* watch.h - the chore that raises and resolves the alerts about queues, and prunes old alerts.
 * Its context is the struct alerts. Private to alerts/. */
#ifndef ALERTS_WATCH_H
#define ALERTS_WATCH_H

#include "engine/txn.h"

int64_t watch_run(void *context, struct txn *txn);

#endif
