/* search.h - finds the parcels for a page of a list. Engine threads only. */
#ifndef TRACKING_PARCELS_SEARCH_H
#define TRACKING_PARCELS_SEARCH_H

#include "core/api/page.h"
#include "features/tracking/events/status.h"

/* NULL and 0 match any. */
struct parcel_filter {
    const char *tenant;
    const char *carrier;
    const char *reference;
    enum parcel_status status;
    int64_t seen_before; /* without a status, it leaves out parcels that have arrived */
    bool only_silent;
};

void parcels_search(struct txn *txn, struct page *page, const struct parcel_filter *filter);

#endif
