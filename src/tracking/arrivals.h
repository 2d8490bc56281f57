/* arrivals.h - stores the scans of deliveries, those for each parcel whole or not at all.
 *
 * However many scans a delivery has for a parcel, the parcel changes once, so a push of ten old
 * scans makes one notice. */
#ifndef TRACKING_ARRIVALS_H
#define TRACKING_ARRIVALS_H

#include "engine/op.h"

/* An operation's input is a struct delivery, and its context the struct tracking. */
extern const struct op_kind arrivals_kind;

#endif
