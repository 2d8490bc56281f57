/* YTO Express: a signed form whose `logistics_interface` has one scan, as XML. */
#include "base/text/text.h"
#include "features/tracking/feeds/feed.h"

/* Java writes a time as "2026-03-01 08:30:00.0 CST". */
static const char *time_of(const struct push *push, struct slice scan)
{
    const char *time =
        text_or(push_text(push, scan, "/acceptTime"), push_text(push, scan, "/uploadTime"));

    if (time == NULL)
        return NULL;
    return arena_text(push->request->arena, text_trim((struct slice){ time, strcspn(time, "C") }));
}

static enum rc read_push(const struct push *push)
{
    struct request *request = push->request;
    struct slice scan = signed_form_open(push, "logistics_interface");

    if (scan.data == NULL)
        return request->op.err.rc;

    const char *number =
        text_or(push_text(push, scan, "/mailNo"), push_text(push, scan, "/waybillNo"));
    const char *order = text_or(push_text(push, scan, "/txLogisticID"), "");
    struct pushed_event event = {
        .time = time_of(push, scan),
        .code = push_text(push, scan, "/infoContent"),
        .location = text_or(push_text(push, scan, "/orgName"), push_text(push, scan, "/city")),
        .description = push_text(push, scan, "/remark"),
    };

    push_event(push, push_report(push, number), event);
    request->reply_type = "application/xml; charset=utf-8";
    push->batch->ack_body =
        arena_printf(request->arena,
                     "<Response><logisticProviderID>YTO</logisticProviderID>"
                     "<txLogisticID>%s</txLogisticID><success>true</success></Response>",
                     text_escape_markup(request->arena, order, "&<>"));
    return request->op.err.rc;
}

const struct feed_format yto_format = {
    .name = "yto",
    .ack_body = "",
    .settings = signed_form_settings,
    .read_settings = signed_form_read_settings,
    .read = read_push,
};
