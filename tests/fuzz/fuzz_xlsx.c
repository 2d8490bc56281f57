/* A workbook is read within its bounds, whatever it holds. An input that is not a ZIP file gives
 * the parts of one, with a NUL between them, as a changed byte in a real one only breaks its
 * checksum. */
#include "fuzz.h"

#include <zip.h>

#include "base/sheet/spreadsheet.h"

static const char *const part_names[] = {
    "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml",       "xl/styles.xml",
    "xl/workbook.xml",          "xl/_rels/workbook.xml.rels", "_rels/.rels",
};

static struct slice contents_of(struct arena *arena, zip_source_t *source)
{
    zip_stat_t stat;

    REQUIRE(zip_source_stat(source, &stat) == 0 && zip_source_open(source) == 0);

    char *bytes = arena_alloc(arena, stat.size);

    REQUIRE(zip_source_read(source, bytes, stat.size) == (zip_int64_t)stat.size);
    zip_source_free(source);
    return (struct slice){ bytes, stat.size };
}

static struct slice pack(struct arena *arena, struct slice rest)
{
    zip_source_t *target = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = zip_open_from_source(target, ZIP_TRUNCATE, NULL);

    zip_source_keep(target);
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        size_t size = strnlen(rest.data, rest.size);

        zip_file_add(archive, part_names[i], zip_source_buffer(archive, rest.data, size, 0), 0);
        zip_set_file_compression(archive, i, ZIP_CM_STORE, 0);
        rest = slice_between(rest.data + min_size(size + 1, rest.size), rest.data + rest.size);
    }
    REQUIRE(zip_close(archive) == 0);
    return contents_of(arena, target);
}

static bool always_fits(void *context, const struct list *sample)
{
    (void)context;
    (void)sample;
    return true;
}

static enum rc check_row(void *context, const struct sheet_row *row, struct err *err)
{
    (void)context;
    (void)err;
    LIST_EACH (const char, cell, &row->cells)
        REQUIRE(text_is_utf8(slice_of(cell)));
    return RC_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice file = { (const char *)data, size };
    struct err err = { .rc = RC_OK };

    if (size > 0 && data[0] != 'P')
        file = pack(arena, file);

    struct spreadsheet *spreadsheet = spreadsheet_open(byte_source_of(&file), NULL, &err);

    if (spreadsheet != NULL &&
        spreadsheet_choose(spreadsheet, NULL, always_fits, NULL, &err) == RC_OK &&
        spreadsheet_read(spreadsheet, check_row, NULL, &err) != RC_OK)
        REQUIRE(err.detail[0] != '\0');
    spreadsheet_free(spreadsheet);
    arena_free(arena);
    return 0;
}
