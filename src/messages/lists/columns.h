/* columns.h - finds out which column of a list of recipients holds what. Pure; any thread. */
#ifndef MESSAGES_LISTS_COLUMNS_H
#define MESSAGES_LISTS_COLUMNS_H

#include "base/sheet/spreadsheet.h"
#include "messages/channels/channel.h"
#include "messages/templates/params.h"

/* This is the `code` of the error for a list whose columns a person must choose. */
#define COLUMN_NEEDED "column_needed"

/* This says what a list must have. */
struct list_needs {
    enum channel_id channel; /* With ANY_CHANNEL, a recipient's spelling tells its channel. */
    const char *country;     /* as for phone_normalize */
    const char *column;      /* It is the header of the recipients, or NULL to find that. */
    struct list headers;     /* It has the header of each other column that is needed. */
};

struct columns {
    const struct sheet_row *header; /* NULL if there is none */
    int64_t first_line;             /* the lines above it are titles or the header */
    size_t count;
    size_t width; /* of a usual row as it is written, with the empty cells at its end */
    size_t recipient;
    size_t of_header[PARAMS_MAX_COUNT]; /* for each of the needed headers */
};

/* Chooses the sheet that is called `sheet`, or else the one that has recipients, and finds its
 * columns. `columns` borrows from `sample`, which gets the sheet's first rows. */
MUST_USE enum rc columns_find(struct columns *columns, struct list_needs *needs,
                              struct spreadsheet *spreadsheet, const char *sheet,
                              struct list *sample, struct err *err);

/* Returns the row that is most likely the header, even if columns_find has failed, or NULL. */
const struct sheet_row *columns_likely_header(const struct list_needs *needs,
                                              const struct list *sample);

/* Returns the recipient in a cell. If there is none, it returns NULL and sets `*fault`. */
const char *columns_parse_recipient(const struct list_needs *needs, struct arena *arena,
                                    const char *cell, const char **fault);

/* Returns whether the cell can be nothing but a recipient. */
bool columns_is_recipient(const struct list_needs *needs, struct arena *arena, const char *cell);

#define COLUMNS_JOINED_ROWS "contains other rows; look for a stray quote"

/* In CSV, two stray quotes turn all the rows between them into one valid cell. This returns such a
 * cell, or NULL. */
const char *columns_find_joined_rows(const struct list_needs *needs, const struct sheet_row *row);

/* Guesses whether a row above the first line of data has a recipient, and is not a title. */
bool columns_looks_like_data(const struct columns *columns, const struct list_needs *needs,
                             const struct sheet_row *row);

#endif
