#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "base/sheet/internal.h"
#include "base/text/text.h"

#define MAX_STRINGS 12000000

/* Cells mostly name new strings in order, and a few early ones again and again. */
#define PAGE_SIZE (4 * KIB)
#define CACHED_PAGES 1024

struct page {
    size_t number; /* from 1, so that 0 is none */
    char bytes[PAGE_SIZE];
};

struct shared_strings {
    FILE *file;
    GArray *ends; /* It has the offset at which each string ends, as a uint32_t. */
    struct page pages[CACHED_PAGES];
};

struct loading {
    struct shared_strings *strings;
    struct err *err;
    uint32_t size;
    struct cell_text text;
};

void cell_text_note_element(struct cell_text *text, const char *name, bool starts)
{
    if (text_is(name, "t") || text_is(name, "v"))
        text->is_open = starts && !text->is_phonetic;
    else if (text_is(name, "rPh"))
        text->is_phonetic = starts;
}

void cell_text_add(struct cell_text *text, struct slice piece, struct err *err)
{
    if (!text->is_open)
        return;
    if (text->size + piece.size > XLSX_MAX_CELL_SIZE) {
        err_set(err, RC_TOO_LARGE, "a cell exceeds the limit of 128 KB");
        return;
    }
    memcpy(text->bytes + text->size, piece.data, piece.size);
    text->size += piece.size;
}

static enum rc refuse_file(struct err *err)
{
    return err_set(err, RC_UNAVAILABLE, "cannot use a temporary file: %s", strerror(errno));
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct loading *loading = context;

    (void)attributes;
    cell_text_note_element(&loading->text, name, true);
}

static void on_end(void *context, const char *name)
{
    struct loading *loading = context;
    struct shared_strings *strings = loading->strings;
    struct cell_text *text = &loading->text;

    cell_text_note_element(text, name, false);
    if (!text_is(name, "si"))
        return;
    if (strings->ends->len == MAX_STRINGS) {
        err_set(loading->err, RC_TOO_LARGE,
                "the workbook has more than %d different texts; copy only the columns that you "
                "need into a new file",
                MAX_STRINGS);
        return;
    }

    fwrite_unlocked(text->bytes, 1, text->size, strings->file);
    loading->size += (uint32_t)text->size;
    g_array_append_val(strings->ends, loading->size);
    text->size = 0;
}

static void on_text(void *context, struct slice piece)
{
    struct loading *loading = context;

    cell_text_add(&loading->text, piece, loading->err);
}

static enum rc load(struct shared_strings *strings, struct package *package, const char *path,
                    struct err *err)
{
    static const struct xml_handler handler = { on_start, on_end, on_text };

    strings->file = tmpfile();
    if (strings->file == NULL)
        return refuse_file(err);

    struct loading *loading = g_new0(struct loading, 1);

    loading->strings = strings;
    loading->err = err;
    if (package_read(package, path, &handler, loading, err) == RC_OK &&
        (fflush(strings->file) != 0 || ferror(strings->file)))
        refuse_file(err);
    g_free(loading);
    return err->rc;
}

struct shared_strings *shared_strings_load(struct package *package, const char *path,
                                           struct err *err)
{
    struct shared_strings *strings = g_new0(struct shared_strings, 1);

    strings->ends = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (path == NULL || load(strings, package, path, err) == RC_OK)
        return strings;
    shared_strings_free(strings);
    return NULL;
}

void shared_strings_free(struct shared_strings *strings)
{
    if (strings == NULL)
        return;
    if (strings->file != NULL)
        fclose(strings->file);
    g_array_unref(strings->ends);
    g_free(strings);
}

/* Returns NULL if the file cannot be read. */
static const struct page *page_at(struct shared_strings *strings, size_t offset)
{
    size_t index = offset / PAGE_SIZE;
    struct page *page = &strings->pages[index % CACHED_PAGES];

    if (page->number != index + 1 &&
        pread(fileno(strings->file), page->bytes, PAGE_SIZE, (off_t)(index * PAGE_SIZE)) <= 0)
        return NULL;
    page->number = index + 1;
    return page;
}

void shared_strings_get(struct shared_strings *strings, int64_t index, struct cell_text *into,
                        struct err *err)
{
    into->size = 0;
    if (index < 0 || index >= strings->ends->len) {
        xlsx_refuse_damage(err);
        return;
    }

    size_t offset = index == 0 ? 0 : g_array_index(strings->ends, uint32_t, index - 1);
    size_t end = g_array_index(strings->ends, uint32_t, index);

    while (offset < end) {
        const struct page *page = page_at(strings, offset);
        size_t size = min_size(end - offset, PAGE_SIZE - offset % PAGE_SIZE);

        if (page == NULL) {
            refuse_file(err);
            return;
        }
        memcpy(into->bytes + into->size, page->bytes + offset % PAGE_SIZE, size);
        into->size += size;
        offset += size;
    }
}
