#include "cli/common/sheet_file.h"

#include <glib.h>

#include "base/text/text.h"
#include "cli/common/client.h"
#include "messages/lists/columns.h"

static const char *with_query(const struct invocation *call, const char *path,
                              const char *const *options)
{
    struct buf url = buf_in(call->arena);

    buf_add_text(&url, path);
    for (; *options != NULL; options++) {
        const char *value = command_option(call, *options);

        if (value != NULL)
            buf_printf(&url, "%c%s=%s", strchr(buf_text(&url), '?') == NULL ? '?' : '&', *options,
                       outbound_escape(call->arena, value));
    }
    return buf_text(&url);
}

/* A pipe cannot be read twice, as a request that is refused for overload needs. */
static enum rc post_from_memory(const struct invocation *call, const char *file, const char *url,
                                struct slice *reply, struct err *err)
{
    GError *error = NULL;
    char *bytes = NULL;
    gsize size = 0;

    if (!g_file_get_contents(text_is(file, "-") ? "/dev/stdin" : file, &bytes, &size, &error)) {
        err_set(err, RC_INVALID, "%s", error->message);
        g_error_free(error);
        return err->rc;
    }

    enum rc rc = client_call(call, url, (struct slice){ bytes, size }, reply, err);

    g_free(bytes);
    return rc;
}

enum rc sheet_file_post(const struct invocation *call, const char *file, const char *path,
                        const char *const *options, struct slice *reply, struct err *err)
{
    struct client_request request = { .path = with_query(call, path, options) };

    if (!text_is(file, "-") && g_file_test(file, G_FILE_TEST_IS_REGULAR))
        request.upload = fopen(file, "rbe");
    if (request.upload == NULL)
        return post_from_memory(call, file, request.path, reply, err);

    enum rc rc = client_send(call, request, reply, err);

    fclose(request.upload);
    return rc;
}

const char *sheet_file_hint(const char *code)
{
    if (text_is(code, SHEET_NOT_UTF8)) {
        return ". For CSV from Excel or WPS on Chinese Windows, use --encoding gbk; for \"Unicode "
               "Text\", --encoding utf-16";
    }
    if (text_is(code, SPREADSHEET_SHEET_NEEDED))
        return "; name it with --sheet";
    return text_is(code, COLUMN_NEEDED) ? "; name the recipients' header with --column" : "";
}
