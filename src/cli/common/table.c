#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/list.h"
#include "base/text/text.h"
#include "cli/common/output.h"

#define MOST_COLUMNS 12
#define LONGEST_CELL 100
#define COLUMN_GAP 2
#define LABEL_WIDTH 11

/* Returns NULL if the value is null or absent. */
static const char *cell_text(struct arena *arena, struct slice item, const struct column *column)
{
    const char *text = json_find_text(arena, item, column->pointer);
    struct buf out = buf_in(arena);

    if (text == NULL || column->format == CELL_TEXT || column->format == CELL_WHOLE)
        return text;

    if (column->format == CELL_SECONDS)
        duration_format(&out, (int64_t)strtod(text, NULL) * SECOND_MS);
    else
        buf_add_int(&out, (int64_t)json_count(json_find(arena, item, column->pointer)));
    return buf_text(&out);
}

/* The width is in columns of the terminal, where a Chinese character takes two. */
static int display_width(const char *text)
{
    wchar_t wide[LONGEST_CELL + 1];
    size_t count = mbstowcs(wide, text, COUNT_OF(wide));
    int width = count == (size_t)-1 ? -1 : wcswidth(wide, count);

    return width < 0 ? (int)strlen(text) : width;
}

void table_print(struct arena *arena, struct slice items, const struct column *columns)
{
    struct json_walk walk = json_walk(items);
    struct list cells = list_in(arena);
    int widths[MOST_COLUMNS] = { 0 };
    size_t count = 0;

    setlocale(LC_CTYPE, "C.UTF-8");
    for (; columns[count].title != NULL; count++)
        list_append(&cells, columns[count].title);
    REQUIRE(count > 0 && count <= MOST_COLUMNS);

    while (json_next(&walk)) {
        for (size_t i = 0; i < count; i++) {
            const char *text = cell_text(arena, walk.value, &columns[i]);
            size_t longest = columns[i].format == CELL_WHOLE ? SIZE_MAX : LONGEST_CELL;

            list_append(&cells, text == NULL ? "-" : text_printable(arena, text, longest));
        }
    }

    for (size_t i = 0; i < cells.count; i++)
        widths[i % count] = (int)max_i64(widths[i % count], display_width(cells.items[i]));

    for (size_t i = 0; i < cells.count; i++) {
        const char *cell = cells.items[i];

        if (i % count == count - 1)
            puts(cell);
        else
            printf("%s%*s", cell, widths[i % count] - display_width(cell) + COLUMN_GAP, "");
    }
}

void table_print_record(struct arena *arena, struct slice record, const struct column *lines)
{
    for (; lines->title != NULL; lines++) {
        const char *text = cell_text(arena, record, lines);

        if (text != NULL)
            printf("%-*s%s\n", LABEL_WIDTH, lines->title, text_printable(arena, text, SIZE_MAX));
    }
}
