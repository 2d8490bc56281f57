/* campaign.h - `bida send --csv`, which sends one message to each recipient in a list. Main thread
 * only.
 *
 * The whole list is first checked and written to a temporary file, so that a fault on its last line
 * is known before anything is sent. It then goes to the server as one batch. */
#ifndef CLI_CAMPAIGN_CAMPAIGN_H
#define CLI_CAMPAIGN_CAMPAIGN_H

#include <stdio.h>

#include "base/os/command.h"
#include "base/sheet/sheet.h"
#include "base/text/text.h"
#include "messages/templates/template.h"

/* `constants` is a list of text_pair. The rest of this header is private to the folder. */
enum exit_status campaign_run(const struct invocation *call, struct list constants);

struct campaign {
    const struct invocation *call;
    const char *name; /* a row is sent only once under this name */
    enum channel_id channel;
    const char *country; /* as for phone_normalize */
    struct template template;
    struct list constants; /* of text_pair: the values that are the same for all rows */
    struct list fields;    /* the names of the values that the list must supply */
};

/* columns.c finds out which column of a list holds what. */

/* The header must be among this many first rows that are not empty. */
#define COLUMNS_SAMPLE_ROWS 20

struct columns {
    const struct sheet_row *header; /* NULL if there is none */
    int64_t first_line;             /* the lines above it are titles or the header */
    size_t count;
    size_t width; /* of a usual row as it is written, with the empty cells at its end */
    size_t recipient;
    size_t of_field[PARAMS_MAX_COUNT]; /* for each of the campaign's fields */
};

/* `sample` is the first rows, and `columns` borrows from it. If the sample can be read in two ways,
 * the error tells the user how to choose one. */
MUST_USE enum rc columns_find(struct columns *columns, const struct campaign *campaign,
                              const struct list *sample, struct err *err);

bool columns_is_recipient(const struct campaign *campaign, struct arena *arena, const char *cell);

/* Tells the user which column holds the recipients, and which columns are not used. */
const char *columns_describe(const struct columns *columns, const struct campaign *campaign);

/* Renders a row's message as the server will, in the row's arena. The params are sorted by name,
 * because they are part of the message's key. Returns false if the row is at fault. */
MUST_USE bool campaign_row_read(const struct campaign *campaign, const struct columns *columns,
                                const struct sheet_row *row, struct message *message,
                                struct err *fault);

/* list.c checks a list and turns its rows into messages. It keeps only 16 bytes in memory for each
 * recipient, to find those that are listed twice. */

#define LIST_PREVIEW_ROWS 20

/* This much of a key stands for the campaign and the recipient. The rest stands for the values. */
#define LIST_KEY_PREFIX_SIZE (sizeof "csv-" - 1 + 16)

struct campaign_list {
    FILE *messages; /* the caller's; each of its lines has a row's line number and its message */
    int64_t accepted;
    int64_t duplicates;
    int64_t refused;      /* each has been reported on standard error */
    int64_t stored_count; /* these two are among the accepted; campaign_compare counts them */
    int64_t suppressed_count;
    bool has_other_content; /* the stored messages may have been sent with other content */
    uint64_t digest;        /* of the accepted rows, in any order */
    struct buf layout;      /* tells the user which columns were used, and which rows were titles */
    struct buf preview;     /* a JSON array of the first few messages */
};

/* Returns the JSON in a line of `messages`. */
static inline struct slice campaign_line_message(const char *line)
{
    return text_trim(slice_of(strchr(line, ' ')));
}

/* Reads the file that --csv names. An error means that the file as a whole cannot be used. */
MUST_USE enum rc campaign_list_read(struct campaign_list *list, const struct campaign *campaign,
                                    struct err *err);

/* Compares the list with what the server has, and leaves in it only the rows to store. It counts
 * the rows that are stored already. It refuses each row whose recipient has had this campaign with
 * other values. Unless this is a dry run, it withdraws the cancelled and failed messages that the
 * remaining rows replace. */
MUST_USE enum rc campaign_compare(struct campaign_list *list, const struct campaign *campaign,
                                  struct err *err);

/* Set the first two members, and leave the others zero. */
struct upload {
    const struct campaign *campaign;
    const struct campaign_list *list;
    struct slice batch; /* as the server last showed it */
    const char *path;   /* of the batch */
    bool is_open;
    int64_t posted;
    int64_t added; /* the other posted rows were stored by an earlier run */
};

/* Stores a checked list as one batch. The batch's key is the list's digest, so a second run finds
 * the same batch. If that is still open, the run adds the rows that it lacks and seals it. */
MUST_USE enum rc campaign_upload(struct upload *upload, struct err *err);

#endif
