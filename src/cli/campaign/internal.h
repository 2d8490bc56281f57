/* stages.h - the stages of a campaign, in their order. Private to campaign/. */
#ifndef CLI_CAMPAIGN_STAGES_H
#define CLI_CAMPAIGN_STAGES_H

#include <stdio.h>

#include "base/sheet/sheet.h"
#include "base/text/text.h"
#include "cli/campaign/campaign.h"

/* columns.c: finds out which column of a list holds what. Main thread only. */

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

/* row.c: turns one row of a list into a message, or says what is wrong with it.
 * Main thread only. */

/* Words it as the server will, in the row's arena. Its params are in the order of their names, as
 * they make its key. False if the row is at fault. */
MUST_USE bool campaign_row_read(const struct campaign *campaign, const struct columns *columns,
                                const struct sheet_row *row, struct message *message,
                                struct err *fault);

/* list.c: checks a campaign's list, and turns its rows into messages. Main thread only.
 *
 * Memory does not grow with the list, but for 16 bytes a recipient to find those listed twice. */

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

/* check.c: compares a checked list with what the server knows. Main thread only. */

/* Leaves in the list only the rows to store. It counts those that are stored already, and refuses,
 * by line, each whose recipient has had this campaign with other values. Unless this is a dry run,
 * it withdraws the cancelled and failed messages that the remaining rows replace. */
MUST_USE enum rc campaign_compare(struct campaign_list *list, const struct campaign *campaign,
                                  struct err *err);

/* upload.c: stores a checked list as one batch. Main thread only. */

struct upload {
    struct slice batch; /* as the server last showed it */
    int64_t added;      /* the others had been stored by an earlier run */
};

/* The batch's key stands for the list, so a second run finds the batch. If that is still open, the
 * run adds what it lacks and seals it. */
MUST_USE enum rc campaign_upload(struct upload *upload, const struct campaign *campaign,
                                 const struct campaign_list *list, struct err *err);

#endif
