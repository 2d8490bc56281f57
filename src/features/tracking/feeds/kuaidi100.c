/* Kuaidi100: a form whose `param` has one parcel's whole history, newest first. */
#include "features/tracking/feeds/feed.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/outbound/form.h"

#define SIGNED_FOR "3"
#define RETURNED "4"

static const struct code_class return_codes[] = {
    { "200 501", CLASS_NONE }, /* 501: it is subscribed already */
    { "500", CLASS_TRANSIENT },
    { "600", CLASS_AUTH },
    { "601", CLASS_BALANCE },
    { "7*", CLASS_PERMANENT },
    { 0 },
};

static const struct setting settings[] = {
    { "salt", "The salt with which Kuaidi100 must sign each push.", SETTING_TEXT(200, NULL) },
    { "base_url", "The URL at which Kuaidi100 reaches bida, if not public_url.",
      SETTING_URL(NULL) },
    { 0 },
};

static void read_settings(struct fields *entry, struct feed *feed)
{
    feed->salt = setting_text(entry, "salt");
    feed->base_url = text_or(outbound_read_url(entry, "base_url"), feed->base_url);
}

static void read_result(const struct push *push, struct parcel_report *report, struct slice result)
{
    struct json_walk walk = json_walk(json_find(push->request->arena, result, "/data"));

    /* Without detailed codes there is only the parcel's state, which is the newest event's. */
    for (const char *state = push_text(push, result, "/state"); json_next(&walk); state = NULL) {
        const char *time = push_text(push, walk.value, "/ftime");
        const char *code = push_text(push, walk.value, "/statusCode");
        const char *location = push_text(push, walk.value, "/location");
        struct pushed_event event = {
            .time = text_or(time, push_text(push, walk.value, "/time")),
            .code = text_or(code, state),
            .location = text_or(location, push_text(push, walk.value, "/areaName")),
            .description = push_text(push, walk.value, "/context"),
            .is_from_history = true,
            .is_old = state == NULL,
        };

        push_event(push, report, event);

        /* Kuaidi100 can learn that a parcel has arrived without an event that says so. */
        event.code = state;
        if (code != NULL && (text_is(state, SIGNED_FOR) || text_is(state, RETURNED)))
            push_event(push, report, event);
    }
}

static enum rc read_push(const struct push *push)
{
    struct arena *arena = push->request->arena;
    struct err *err = &push->request->op.err;
    struct list form = form_parse(arena, push->request->body);
    const char *param = form_get(&form, "param");

    if (param == NULL)
        return err_set(err, RC_INVALID, "the push is not a form with the field \"param\"");
    if (push->feed->salt != NULL) {
        struct slice salted = slice_of(arena_printf(arena, "%s%s", param, push->feed->salt));

        if (push_check_signature(push, form_get(&form, "sign"), crypto_md5_hex(arena, salted)) !=
            RC_OK)
            return err->rc;
    }

    struct slice json = push_json(push, slice_of(param));
    struct parcel_report *report = push_report(push, push_text(push, json, "/lastResult/nu"));

    if (report == NULL)
        return err->rc;
    /* With `comNew` it has only corrected the carrier, and goes on tracking the parcel. */
    report->is_given_up = text_is(push_text(push, json, "/status"), "abort") &&
                          push_text(push, json, "/comNew") == NULL;
    read_result(push, report, json_find(arena, json, "/lastResult"));
    read_result(push, report, json_find(arena, json, "/destResult"));
    return err->rc;
}

static const char *callback_url(struct arena *arena, const struct feed *feed)
{
    size_t size = strlen(feed->base_url);

    return arena_printf(arena, "%s%sv1/hooks/%s/%s", feed->base_url,
                        feed->base_url[size - 1] == '/' ? "" : "/", feed->name, feed->secret);
}

static void put_parameters(struct buf *param, const struct feed *feed, struct slice payload)
{
    const char *phone = json_find_text(param->arena, payload, "/phone");

    json_begin_object(param, "parameters");
    if (feed->base_url != NULL)
        json_put_text(param, "callbackurl", callback_url(param->arena, feed));
    if (feed->salt != NULL)
        json_put_text(param, "salt", feed->salt);
    if (phone != NULL)
        json_put_text(param, "phone", phone);
    if (json_find_text(param->arena, payload, "/carrier") == NULL)
        json_put_text(param, "autoCom", "1"); /* detect the carrier from the number */
    json_put_text(param, "resultv2", "4");    /* give each event its detailed code */
    json_end_object(param);
}

static void compose(const struct feed *feed, struct slice payload, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    const char *company = json_find_text(arena, payload, "/carrier");
    struct buf param = buf_in(arena);
    struct buf form = buf_in(arena);

    json_begin_object(&param, NULL);
    json_put_text(&param, "company", text_or(company, ""));
    json_put_text(&param, "number", json_find_text(arena, payload, "/number"));
    json_put_text(&param, "key", feed->key);
    put_parameters(&param, feed, payload);
    json_end_object(&param);

    form_add(&form, "schema", "json");
    form_add(&form, "param", buf_text(&param));
    list_append(&transfer->headers, FORM_CONTENT_TYPE);
    transfer->body = buf_slice(&form);
}

static struct verdict judge(struct arena *arena, struct slice reply)
{
    const char *code = json_find_text(arena, reply, "/returnCode");
    const char *message = json_find_text(arena, reply, "/message");

    if (code == NULL)
        return (struct verdict){ .class = CLASS_TRANSIENT,
                                 .error = "the reply is not Kuaidi100's" };
    return (struct verdict){
        .class = verdict_class_of_code(return_codes, code, CLASS_TRANSIENT),
        .error = arena_printf(arena, "code %s: %s", code, text_or(message, "")),
    };
}

const struct feed_format kuaidi100_format = {
    .name = "kuaidi100",
    .ack_body = "{\"result\":true,\"returnCode\":\"200\",\"message\":\"成功\"}",
    .settings = settings,
    .read_settings = read_settings,
    .read = read_push,
    .is_aggregator = true,
    .aggregator = AT_KUAIDI100,
    .needs_base_url = true,
    .renewal_delay_ms = 30 * MINUTE_MS,
    .default_url = "https://poll.kuaidi100.com/poll",
    .compose = compose,
    .judge = judge,
};
