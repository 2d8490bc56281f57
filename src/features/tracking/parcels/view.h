/* view.h - parcels and their changes as the API shows them. Any thread. */
#ifndef TRACKING_PARCELS_VIEW_H
#define TRACKING_PARCELS_VIEW_H

#include "core/jobs/rules/job.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/parcels/parcel.h"

struct change {
    const struct parcel *parcel;
    const struct position *before;
    const struct position *after;
};

/* The reply to a scan, and the data of a parcel.changed event. */
void change_view_put(struct buf *out, struct change change, enum language language);

struct parcel_view {
    enum language language;
    bool is_masked;
    const struct carrier *carrier; /* may be NULL */

    /* A list leaves the details out. They need a trail that has its meanings, and is sorted. */
    bool has_details;
    const struct job *subscription; /* NULL if there is none, or it has been pruned */
};

void parcel_view_put(struct buf *out, const struct parcel *parcel, struct parcel_view view);

/* Writes the members `status`, `name` and `visible`. */
void meaning_view_put(struct buf *out, const struct meaning *meaning, enum language language);

#endif
