/* output.h - prints tables and progress bars for a terminal. Main thread only.
 *
 * Control characters in a table are shown as spaces, so that a user's text cannot control the
 * terminal. */
#ifndef CLI_COMMON_OUTPUT_H
#define CLI_COMMON_OUTPUT_H

#include "base/arena.h"

enum cell_format {
    CELL_TEXT,
    CELL_WHOLE,   /* a text that is never cut; for the last column, which needs no width */
    CELL_COUNT,   /* the number of items in a list */
    CELL_SECONDS, /* shown as a duration */
};

/* A list of these ends with an empty entry. */
struct column {
    const char *title;
    const char *pointer; /* a JSON pointer into each item */
    enum cell_format format;
};

/* Prints a row of titles, and then a row for each item of a JSON array. Long cells are cut. */
void table_print(struct arena *arena, struct slice items, const struct column *columns);

/* Prints a line for each of an object's values that is not null. Nothing is cut. */
void table_print_record(struct arena *arena, struct slice record, const struct column *lines);

/* Draws a bar over the last one, if standard error is a terminal. `note` follows the figures. */
void progress_draw(int64_t done, int64_t total, const char *note);

/* Removes the bar. Call it before any other output. */
void progress_clear(void);

#endif
