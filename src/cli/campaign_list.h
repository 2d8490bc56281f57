/* campaign_list.h - checks a campaign's list, and turns its rows into messages. Main thread only.
 *
 * Memory does not grow with the list, but for 16 bytes a recipient to find those listed twice. */
#ifndef CLI_CAMPAIGN_LIST_H
#define CLI_CAMPAIGN_LIST_H

#include <stdio.h>

#include "cli/campaign.h"

#define LIST_PREVIEW_ROWS 20

struct campaign_list {
    FILE *messages; /* the caller's; it gets one JSON object a line */
    int64_t accepted;
    int64_t duplicates;
    int64_t refused;    /* each has been reported on standard error */
    uint64_t digest;    /* of the accepted rows, in any order */
    struct buf layout;  /* for people: the columns that were used, and the titles that were not */
    struct buf preview; /* a JSON array of the first few, as they would read */
};

/* Reads the file that --csv names. An error means that it cannot be read as a whole. */
MUST_USE enum rc campaign_list_read(struct campaign_list *list, const struct campaign *campaign,
                                    struct err *err);

#endif
