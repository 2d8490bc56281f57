#include "cli/common/sheet_file.h"

#include <glib.h>

#include "base/file.h"
#include "base/text/text.h"

#define PIECE_SIZE (64 * KIB)

static enum rc feed_all(GIOChannel *file, struct sheet *sheet, GError **error, struct err *err)
{
    static char piece[PIECE_SIZE];
    GIOStatus status;
    gsize size;

    while ((status = g_io_channel_read_chars(file, piece, sizeof piece, &size, error)) ==
           G_IO_STATUS_NORMAL) {
        if (sheet_feed(sheet, (struct slice){ piece, size }, err) != RC_OK)
            return err->rc;
    }
    return status == G_IO_STATUS_EOF ? sheet_finish(sheet, err) : RC_INVALID;
}

static void explain(const GError *error, const char *encoding, int64_t line, struct err *err)
{
    if (error->domain != G_CONVERT_ERROR)
        err_set(err, RC_INVALID, "%s", error->message);
    else if (error->code == G_CONVERT_ERROR_ILLEGAL_SEQUENCE ||
             error->code == G_CONVERT_ERROR_PARTIAL_INPUT)
        err_set(err, RC_INVALID, "line %" PRId64 " is not %s text; check --encoding", line,
                encoding);
    else
        err_set(err, RC_INVALID, "--encoding %s is not known; try gbk, big5 or utf-16", encoding);
}

enum rc sheet_file_read(const char *path, const char *encoding, sheet_visit visit, void *context,
                        struct err *err)
{
    struct sheet *sheet = sheet_new(visit, context);
    GError *error = NULL;
    GIOChannel *file = g_io_channel_new_file(text_is(path, "-") ? "/dev/stdin" : path, "r", &error);
    enum rc rc = RC_INVALID;

    if (file != NULL && g_io_channel_set_encoding(file, encoding, &error) == G_IO_STATUS_NORMAL)
        rc = feed_all(file, sheet, &error, err);

    if (error != NULL) {
        explain(error, encoding, sheet_line(sheet), err);
        g_error_free(error);
    } else if (rc != RC_OK && text_is(err->code, SHEET_NOT_UTF8)) {
        err_set(err, RC_INVALID, "line %" PRId64 " is not UTF-8 text. " SHEET_ENCODING_HINT,
                sheet_line(sheet));
    }

    if (file != NULL)
        g_io_channel_unref(file);
    sheet_free(sheet);
    return rc;
}

enum rc sheet_file_load(struct arena *arena, const char *path, const char *encoding,
                        struct slice *contents, struct err *err)
{
    enum rc rc = file_read(arena, path, contents, err);
    gsize size = 0;

    if (rc != RC_OK || encoding == NULL)
        return rc;

    char *text =
        g_convert(contents->data, (gssize)contents->size, "UTF-8", encoding, NULL, &size, NULL);

    if (text == NULL)
        return err_set(err, RC_INVALID, "%s is not %s text; check --encoding", path, encoding);
    *contents = arena_copy(arena, (struct slice){ text, size });
    g_free(text);
    return RC_OK;
}
