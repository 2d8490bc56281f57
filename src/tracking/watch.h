/* watch.h - the chore that marks silent parcels, raises the alert for them, and prunes old ones. */
#ifndef TRACKING_WATCH_H
#define TRACKING_WATCH_H

#include "engine/txn.h"

/* Its context is the struct tracking. */
int64_t watch_parcels(void *context, struct txn *txn);

#endif
