/* ZTO Express: a signed form whose `data` has one scan. */
#include "base/text/text.h"
#include "features/tracking/feeds/feed.h"

static enum rc read_push(const struct push *push)
{
    struct slice scan = signed_form_open(push, "data");

    if (scan.data == NULL)
        return push->request->op.err.rc;

    struct pushed_event event = {
        .time = push_text(push, scan, "/actionTime"),
        .code = push_text(push, scan, "/action"),
        .location = text_or(push_text(push, scan, "/facilityName"), push_text(push, scan, "/city")),
        .description = push_text(push, scan, "/desc"),
    };

    push_event(push, push_report(push, push_text(push, scan, "/billCode")), event);
    return push->request->op.err.rc;
}

const struct feed_format zto_format = {
    .name = "zto",
    .ack_body = "{\"status\":true,\"statusCode\":\"0\",\"message\":\"ok\",\"result\":\"success\"}",
    .settings = signed_form_settings,
    .read_settings = signed_form_read_settings,
    .read = read_push,
};
