/* However a CSV file is cut after its first piece, it has the same rows. */
#include "fuzz.h"

#include "base/sheet/sheet.h"

static enum rc describe(void *out, const struct sheet_row *row, struct err *err)
{
    (void)err;
    LIST_EACH (const char, cell, &row->cells) {
        sheet_cell_problem(cell);
        sheet_header_is(cell, "phone");
        buf_printf(out, "%zu:%s", strlen(cell), cell);
    }
    buf_add_char(out, '\n');
    return RC_OK;
}

/* Absent if it is refused. */
static struct slice read_in_steps(struct arena *arena, struct slice file, size_t step)
{
    struct buf rows = buf_in(arena);
    struct sheet *sheet = sheet_new(describe, &rows);
    struct err err = { .rc = RC_OK };
    size_t at = file.size / 2;
    enum rc rc = sheet_feed(sheet, (struct slice){ file.data, at }, &err);

    for (; rc == RC_OK && at < file.size; at += step)
        rc = sheet_feed(sheet, (struct slice){ file.data + at, min_size(step, file.size - at) },
                        &err);
    if (rc == RC_OK)
        rc = sheet_finish(sheet, &err);
    sheet_free(sheet);
    return rc == RC_OK ? buf_slice(&rows) : NO_SLICE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice file = { (const char *)data, size };

    if (size >= 2)
        REQUIRE(slice_equal(read_in_steps(arena, file, size), read_in_steps(arena, file, 1)));
    arena_free(arena);
    return 0;
}
