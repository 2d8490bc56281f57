/* columns.h - finds out which column of a list holds what. Main thread only. */
#ifndef CLI_CAMPAIGN_COLUMNS_H
#define CLI_CAMPAIGN_COLUMNS_H

#include "base/sheet/sheet.h"
#include "cli/campaign/campaign.h"

/* The header must be among this many rows that are not empty. */
#define COLUMNS_SAMPLE_ROWS 20

struct columns {
    const struct sheet_row *header; /* NULL if there is none */
    int64_t first_line;             /* what is above it is a title or the header */
    size_t count;
    size_t width; /* of a usual row as it is written, with empty cells at its end */
    size_t recipient;
    size_t of_field[PARAMS_MAX_COUNT]; /* for each of the campaign's fields */
};

/* `sample` is the first rows; `columns` borrows from it. Where it could be read in two ways, the
 * error says how to settle it. */
MUST_USE enum rc columns_find(struct columns *columns, const struct campaign *campaign,
                              const struct list *sample, struct err *err);

bool columns_is_recipient(const struct campaign *campaign, struct arena *arena, const char *cell);

/* For people: which column was taken for the recipients, and which are left unused. */
const char *columns_describe(const struct columns *columns, const struct campaign *campaign);

#endif
