/* list.h - checks a campaign's list, and turns its rows into messages. Main thread only.
 *
 * Memory does not grow with the list, but for 16 bytes a recipient to find those listed twice. */
#ifndef CLI_CAMPAIGN_LIST_H
#define CLI_CAMPAIGN_LIST_H

#include <stdio.h>

#include "base/text/text.h"
#include "cli/campaign/campaign.h"

#define LIST_PREVIEW_ROWS 20

/* So much of a key names the campaign and the recipient, and the rest the values. */
#define LIST_KEY_PREFIX_SIZE (sizeof "csv-" - 1 + 16)

struct campaign_list {
    FILE *messages; /* the caller's; each of its lines has a row's line number and its message */
    int64_t accepted;
    int64_t duplicates;
    int64_t refused;      /* each has been reported on standard error */
    int64_t stored_count; /* these two are among the accepted, and from campaign_check */
    int64_t suppressed_count;
    bool has_other_content; /* the stored ones may have gone out with another */
    uint64_t digest;        /* of the accepted rows, in any order */
    struct buf layout;  /* for people: the columns that were used, and the titles that were not */
    struct buf preview; /* a JSON array of the first few, as they would read */
};

/* The JSON in a line of `messages`. */
static inline struct slice campaign_line_message(const char *line)
{
    return text_trim(slice_of(strchr(line, ' ')));
}

/* Reads the file that --csv names. An error means that it cannot be read as a whole. */
MUST_USE enum rc campaign_list_read(struct campaign_list *list, const struct campaign *campaign,
                                    struct err *err);

#endif
