/* erasure.h - takes a recipient off the parcels that notify them. Engine threads only. */
#ifndef TRACKING_ERASURE_H
#define TRACKING_ERASURE_H

#include "engine/txn.h"

/* Does so for up to `limit` parcels, and returns how many. */
int64_t erasure_run(struct txn *txn, const char *tenant, const char *recipient, size_t limit);

#endif
