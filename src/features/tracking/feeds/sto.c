/* STO Express: a signed form whose `content` has one scan. Its codes are Chinese words. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/tracking/feeds/feed.h"

static const char *ack_for(struct arena *arena, const char *number)
{
    struct buf ack = buf_in(arena);

    json_begin_object(&ack, NULL);
    json_put_bool(&ack, "success", true);
    json_put_text(&ack, "errorCode", "0");
    json_put_text(&ack, "errorMsg", "");
    json_begin_object(&ack, "data");
    json_put_text(&ack, "waybillNo", number);
    json_put_bool(&ack, "needRetry", false);
    json_end_object(&ack);
    json_end_object(&ack);
    return buf_text(&ack);
}

static enum rc read_push(const struct push *push)
{
    struct slice content = signed_form_open(push, "content");

    if (content.data == NULL)
        return push->request->op.err.rc;

    const char *number = push_text(push, content, "/waybillNo");
    struct pushed_event event = {
        .time = push_text(push, content, "/trace/opTime"),
        .code = push_text(push, content, "/trace/scanType"),
        .location = text_or(push_text(push, content, "/trace/opOrgName"),
                            push_text(push, content, "/trace/opOrgCityName")),
        .description = push_text(push, content, "/trace/memo"),
    };

    push_event(push, push_report(push, number), event);
    push->batch->ack_body = ack_for(push->request->arena, number);
    return push->request->op.err.rc;
}

const struct feed_format sto_format = {
    .name = "sto",
    .ack_body = "",
    .settings = signed_form_settings,
    .read_settings = signed_form_read_settings,
    .read = read_push,
};
