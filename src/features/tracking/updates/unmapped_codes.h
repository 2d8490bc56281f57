/* unmapped_codes.h - keeps count of the codes that no map has, and raises one alert for each.
 * Engine threads only.
 *
 * Whoever stores such a scan locks its code's row, and so does whoever maps the code. So the scan
 * either gets the new meaning, or is committed before the review of its parcel begins. */
#ifndef TRACKING_UPDATES_UNMAPPED_CODES_H
#define TRACKING_UPDATES_UNMAPPED_CODES_H

#include "features/tracking/updates/parcel_update.h"

struct unmapped {
    struct parcel_update *parcel_update;
    struct list entries; /* those that are locked */
};

/* Locks those among `entries`, which may repeat, that the atlas has read as not mapped. */
struct unmapped unmapped_open(struct parcel_update *parcel_update, const struct list *entries);

/* Counts a new scan of a code that is among them, and is still not mapped. */
void unmapped_note(struct unmapped *unmapped, struct code_cache_entry *entry,
                   const struct parcel *parcel, const struct parcel_event *parcel_event);

void unmapped_close(struct unmapped *unmapped);

/* A locked code is being mapped or deleted: takes it out of the counts, and ends its alert. */
void unmapped_forget(struct txn *txn, struct code *code);

#endif
