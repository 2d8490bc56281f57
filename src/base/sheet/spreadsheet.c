#include <errno.h>
#include <glib.h>

#include "base/sheet/internal.h"
#include "base/text/text.h"

#define PIECE_SIZE (64 * KIB)
#define MAX_QUOTED_SIZE 120

#define ZIP_MAGIC "PK\3\4"

/* Both an .xls and a workbook with a password are in Microsoft's older container. */
#define OLE_MAGIC "\xd0\xcf\x11\xe0"

struct spreadsheet {
    struct arena *arena;
    struct byte_source source;
    const char *encoding;
    struct workbook *workbook; /* NULL for CSV */
    struct list names;
    size_t chosen;
};

static size_t read_slice(void *context, int64_t offset, char *into, size_t size)
{
    const struct slice *bytes = context;

    size = min_size(size, bytes->size - (size_t)offset);
    memcpy(into, bytes->data + offset, size);
    return size;
}

struct byte_source byte_source_of(struct slice *bytes)
{
    return (struct byte_source){ (int64_t)bytes->size, read_slice, bytes };
}

enum rc byte_source_fill(const struct byte_source *source, int64_t offset, char *into, size_t size,
                         struct err *err)
{
    for (size_t done = 0; done < size;) {
        size_t got =
            source->read(source->context, offset + (int64_t)done, into + done, size - done);

        if (got == 0)
            return err_set(err, RC_UNAVAILABLE, "the file cannot be read at present; try again");
        done += got;
    }
    return RC_OK;
}

static enum rc open_by_type(struct spreadsheet *spreadsheet, struct err *err)
{
    char start[sizeof ZIP_MAGIC] = "";
    size_t size = (size_t)min_i64(spreadsheet->source.size, sizeof start - 1);

    if (byte_source_fill(&spreadsheet->source, 0, start, size, err) != RC_OK)
        return err->rc;
    if (text_is(start, OLE_MAGIC)) {
        return err_set(err, RC_INVALID,
                       "the file is an old .xls workbook, or has a password; save it as .xlsx "
                       "without a password");
    }
    if (text_is(start, ZIP_MAGIC))
        spreadsheet->workbook = xlsx_open(spreadsheet->source, &spreadsheet->names, err);
    return err->rc;
}

struct spreadsheet *spreadsheet_open(struct byte_source source, const char *encoding,
                                     struct err *err)
{
    struct arena *arena = arena_new();
    struct spreadsheet *spreadsheet = arena_alloc(arena, sizeof *spreadsheet);

    *spreadsheet = (struct spreadsheet){
        .arena = arena, .source = source, .encoding = encoding, .names = list_in(arena)
    };
    err_clear(err);
    if (open_by_type(spreadsheet, err) == RC_OK)
        return spreadsheet;
    spreadsheet_free(spreadsheet);
    return NULL;
}

void spreadsheet_free(struct spreadsheet *spreadsheet)
{
    if (spreadsheet == NULL)
        return;
    xlsx_free(spreadsheet->workbook);
    arena_free(spreadsheet->arena);
}

const struct list *spreadsheet_names(const struct spreadsheet *spreadsheet)
{
    return &spreadsheet->names;
}

const char *spreadsheet_chosen(const struct spreadsheet *spreadsheet)
{
    return spreadsheet->workbook == NULL ? NULL : list_at(&spreadsheet->names, spreadsheet->chosen);
}

struct csv_reading {
    const struct spreadsheet *spreadsheet;
    struct sheet *sheet;
    GIConv converter;
    char raw[PIECE_SIZE];
    char text[4 * PIECE_SIZE];
};

/* Feeds the whole characters among the first `*size` raw bytes, and sets how many bytes that is. */
static enum rc feed_converted(struct csv_reading *reading, size_t *size, struct err *err)
{
    char *from = reading->raw;
    char *to = reading->text;
    gsize left = *size;
    gsize room = sizeof reading->text;
    bool is_wrong = g_iconv(reading->converter, &from, &left, &to, &room) == (gsize)-1 &&
                    (errno == EILSEQ || left == *size);

    *size -= left;
    if (sheet_feed(reading->sheet, slice_between(reading->text, to), err) != RC_OK || !is_wrong)
        return err->rc;
    return err_coded(err, RC_INVALID, SHEET_NOT_UTF8, "line %" PRId64 " is not %s text",
                     sheet_line(reading->sheet), reading->spreadsheet->encoding);
}

static enum rc feed_all(struct csv_reading *reading, struct err *err)
{
    const struct byte_source *source = &reading->spreadsheet->source;

    for (int64_t offset = 0; offset < source->size;) {
        size_t size = (size_t)min_i64(PIECE_SIZE, source->size - offset);

        if (byte_source_fill(source, offset, reading->raw, size, err) != RC_OK)
            return err->rc;

        enum rc rc = reading->converter != NULL
                         ? feed_converted(reading, &size, err)
                         : sheet_feed(reading->sheet, (struct slice){ reading->raw, size }, err);

        if (rc != RC_OK)
            return rc;
        offset += (int64_t)size;
    }
    return sheet_finish(reading->sheet, err);
}

static enum rc read_csv(const struct spreadsheet *spreadsheet, sheet_visit visit, void *context,
                        struct err *err)
{
    const char *encoding = spreadsheet->encoding;
    GIConv converter = encoding == NULL ? NULL : g_iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1) {
        return err_set(err, RC_INVALID, "the encoding %s is not known; try gbk, big5 or utf-16",
                       encoding);
    }

    struct csv_reading *reading = g_new(struct csv_reading, 1);

    reading->spreadsheet = spreadsheet;
    reading->sheet = sheet_new(visit, context);
    reading->converter = converter;

    enum rc rc = feed_all(reading, err);

    if (converter != NULL)
        g_iconv_close(converter);
    sheet_free(reading->sheet);
    g_free(reading);
    return rc;
}

enum rc spreadsheet_read(struct spreadsheet *spreadsheet, sheet_visit visit, void *context,
                         struct err *err)
{
    err_clear(err);
    if (spreadsheet->workbook == NULL)
        return read_csv(spreadsheet, visit, context, err);
    return xlsx_read_sheet(spreadsheet->workbook, spreadsheet->chosen, visit, context, err);
}

/* Only an error stops a reading, so a full sample is one. */
static enum rc add_to_sample(void *context, const struct sheet_row *row, struct err *err)
{
    struct list *sample = context;

    if (!row->is_hidden)
        list_append(sample, sheet_copy_row(sample->arena, row));
    return sample->count < SPREADSHEET_SAMPLE_ROWS ? RC_OK : err_set(err, RC_GONE, "enough");
}

enum rc spreadsheet_sample(struct spreadsheet *spreadsheet, struct list *sample, struct err *err)
{
    if (spreadsheet_read(spreadsheet, add_to_sample, sample, err) == RC_GONE)
        err_clear(err);
    return err->rc;
}

static const char *names_of(const struct list *names)
{
    return text_printable(names->arena, text_join(names->arena, list_slots(names), names->count),
                          MAX_QUOTED_SIZE);
}

static enum rc choose_by_name(struct spreadsheet *spreadsheet, const char *name, struct err *err)
{
    const struct list *names = &spreadsheet->names;

    for (size_t i = 0; i < names->count; i++) {
        spreadsheet->chosen = i;
        if (g_ascii_strcasecmp(names->items[i], name) == 0)
            return RC_OK;
    }
    return err_coded(err, RC_INVALID, SPREADSHEET_SHEET_NEEDED,
                     "there is no sheet \"%s\"; the workbook has: %s", name, names_of(names));
}

enum rc spreadsheet_choose(struct spreadsheet *spreadsheet, const char *name, sheet_test *fits,
                           void *context, struct err *err)
{
    const struct list *names = &spreadsheet->names;
    struct list fitting = list_in(spreadsheet->arena);
    size_t found = 0;

    err_clear(err);
    if (name != NULL && names->count > 0)
        return choose_by_name(spreadsheet, name, err);

    for (size_t i = 0; i < names->count && names->count > 1 && err->rc == RC_OK; i++) {
        struct list sample = list_in(arena_new());

        spreadsheet->chosen = i;
        if (spreadsheet_sample(spreadsheet, &sample, err) == RC_OK && fits(context, &sample)) {
            list_append(&fitting, names->items[i]);
            found = i;
        }
        arena_free(sample.arena);
    }

    spreadsheet->chosen = found;
    if (err->rc != RC_OK || fitting.count <= 1)
        return err->rc;
    return err_coded(err, RC_INVALID, SPREADSHEET_SHEET_NEEDED,
                     "several sheets could be meant, so choose one: %s", names_of(&fitting));
}
