#include "base/sheet/sheet_writer.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>
#include <xlsxwriter.h>

#include "base/sheet/sheet.h"
#include "base/text/text.h"

#define COLUMN_WIDTH 20
#define MAX_CELL_SIZE 32767 /* Excel's limit is this many characters. */

struct sheet_writer {
    FILE *file;

    /* These are for .xlsx. libxlsxwriter opens the file by its name. */
    char *path;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_row_t next_row;
};

static void refuse_file(struct err *err)
{
    err_set(err, RC_UNAVAILABLE, "cannot use a temporary file: %s", strerror(errno));
}

struct sheet_writer *sheet_writer_new(bool is_xlsx, struct err *err)
{
    lxw_workbook_options options = { .constant_memory = LXW_TRUE };
    char *path = NULL;
    int fd = g_file_open_tmp("bida-XXXXXX", &path, NULL);

    if (fd < 0) {
        refuse_file(err);
        return NULL;
    }

    struct sheet_writer *writer = g_new0(struct sheet_writer, 1);

    /* With no name of its own, the file goes even if the server is killed. */
    unlink(path);
    g_free(path);
    writer->file = fdopen(fd, "w");
    REQUIRE(writer->file != NULL);
    if (is_xlsx) {
        writer->path = g_strdup_printf("/proc/self/fd/%d", fd);
        writer->workbook = workbook_new_opt(writer->path, &options);
        REQUIRE(writer->workbook != NULL);
    } else {
        fputs(SHEET_BYTE_ORDER_MARK, writer->file);
    }
    return writer;
}

static void add_to_csv(const struct sheet_writer *writer, const struct list *cells)
{
    struct buf line = buf_in(cells->arena);

    LIST_EACH (const char, cell, cells)
        sheet_put_cell(&line, cell);
    fprintf(writer->file, "%.*s\r\n", (int)line.size - 1, buf_text(&line));
}

static void add_to_workbook(struct sheet_writer *writer, const struct list *cells)
{
    if (writer->next_row == 0) {
        writer->sheet = workbook_add_worksheet(writer->workbook, NULL);
        if (writer->sheet == NULL)
            return;
        worksheet_set_column(writer->sheet, 0, (lxw_col_t)(cells->count - 1), COLUMN_WIDTH, NULL);
    }

    for (size_t i = 0; i < cells->count; i++) {
        const char *cell = text_excerpt(cells->arena, slice_of(cells->items[i]), MAX_CELL_SIZE);

        worksheet_write_string(writer->sheet, writer->next_row, (lxw_col_t)i, cell, NULL);
    }
    writer->next_row = (writer->next_row + 1) % LXW_ROW_MAX;
}

void sheet_writer_add(struct sheet_writer *writer, const struct list *cells)
{
    if (writer->workbook == NULL)
        add_to_csv(writer, cells);
    else
        add_to_workbook(writer, cells);
}

int sheet_writer_finish(struct sheet_writer *writer, struct err *err)
{
    bool is_whole = writer->workbook == NULL
                        ? fflush(writer->file) == 0 && !ferror(writer->file)
                        : workbook_close(writer->workbook) == LXW_NO_ERROR && writer->sheet != NULL;
    int fd = is_whole ? dup(fileno(writer->file)) : -1;

    if (fd < 0 && err->rc == RC_OK)
        refuse_file(err);
    fclose(writer->file);
    g_free(writer->path);
    g_free(writer);
    return fd;
}
