/* table.h - prints JSON from the server as text for a terminal. Main thread only.
 * Users' control characters are shown as spaces, so a text cannot steer the terminal. */
#ifndef CLI_COMMON_TABLE_H
#define CLI_COMMON_TABLE_H

#include "base/arena.h"

enum cell_format {
    CELL_TEXT,
    CELL_WHOLE,   /* a text that is never cut; for the last column, which needs no width */
    CELL_COUNT,   /* of a list's items */
    CELL_SECONDS, /* as a duration */
};

struct column {
    const char *title;
    const char *pointer; /* into each item */
    enum cell_format format;
};

/* A row for each item of a JSON array, under a row of titles. `columns` ends with an empty entry.
 * Long cells are cut. */
void table_print(struct arena *arena, struct slice items, const struct column *columns);

/* A line for each of one object's values that is not null, in full. */
void table_print_record(struct arena *arena, struct slice record, const struct column *lines);

#endif
