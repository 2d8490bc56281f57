/* ingest.h - stores the scans of deliveries, those for each parcel whole or not at all.
 *
 * However many scans a delivery has for a parcel, the parcel changes once, so a push of ten old
 * scans makes one notice. */
#ifndef TRACKING_UPDATES_INGEST_H
#define TRACKING_UPDATES_INGEST_H

#include "core/engine/op.h"

/* An operation's input is a struct delivery, and its context the struct tracking. */
extern const struct op_kind ingest_kind;

#endif
