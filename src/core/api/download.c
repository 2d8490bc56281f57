#include "core/api/download.h"

#include "base/sheet/sheet.h"
#include "base/text/text.h"

static bool is_xlsx(const struct request *request)
{
    return text_is(strrchr(request->route->path, '.'), ".xlsx");
}

struct sheet_writer *download_begin(struct request *request)
{
    return sheet_writer_new(is_xlsx(request), &request->op.err);
}

void download_end(struct request *request, struct sheet_writer *writer)
{
    request_reply_with_file(request, sheet_writer_finish(writer, &request->op.err));
    request->reply_type = is_xlsx(request) ? XLSX_CONTENT_TYPE : SHEET_CONTENT_TYPE;
}
