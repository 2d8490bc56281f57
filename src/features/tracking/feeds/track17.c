/* 17TRACK, version 2: JSON with one parcel's whole history at each carrier, newest first. */
#include "features/tracking/feeds/feed.h"

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"

#define NOT_REGISTERED "-18019902"

static const struct code_class error_codes[] = {
    { "-18019901 -18019904", CLASS_NONE }, /* it is being tracked already */
    { "-18010003 " NOT_REGISTERED, CLASS_TRANSIENT },
    { "-18019907", CLASS_RATE_LIMITED },
    { "-18019908", CLASS_BALANCE },
    { 0 },
};

static const char *time_of(const struct push *push, struct slice json_event)
{
    return text_or(push_text(push, json_event, "/time_utc"),
                   push_text(push, json_event, "/time_iso"));
}

static bool is_same_event(const struct push *push, struct slice a, struct slice b)
{
    return slice_equal(slice_of(time_of(push, a)), slice_of(time_of(push, b))) &&
           slice_equal(slice_of(push_text(push, a, "/description")),
                       slice_of(push_text(push, b, "/description")));
}

/* Most events have no code of their own. The latest also has the parcel's, which can change without
 * a new event, as when it expires. */
static void read_event(const struct push *push, struct parcel_report *report, struct slice info,
                       struct slice json_event, bool is_latest)
{
    const char *own = push_text(push, json_event, "/sub_status");
    const char *status = text_or(push_text(push, info, "/latest_status/sub_status"),
                                 push_text(push, info, "/latest_status/status"));
    struct pushed_event event = {
        .time = time_of(push, json_event),
        .code =
            text_or(text_or(own, is_latest ? status : NULL), push_text(push, json_event, "/stage")),
        .location = push_text(push, json_event, "/location"),
        .description = push_text(push, json_event, "/description"),
        .is_from_history = true,
        .is_old = !is_latest,
    };

    push_event(push, report, event);
    event.code = status;
    if (is_latest && own != NULL)
        push_event(push, report, event);
}

static void read_history(const struct push *push, struct parcel_report *report, struct slice info)
{
    struct arena *arena = push->request->arena;
    struct json_walk providers = json_walk(json_find(arena, info, "/tracking/providers"));
    struct slice latest = json_find(arena, info, "/latest_event");

    if (json_kind(latest) != JSON_KIND_OBJECT)
        latest = json_find(arena, info, "/tracking/providers/0/events/0");

    /* The latest event is read first, so that its copy in the history counts as a repeat. */
    if (json_kind(latest) == JSON_KIND_OBJECT)
        read_event(push, report, info, latest, true);

    while (json_next(&providers)) {
        struct json_walk events = json_walk(json_find(arena, providers.value, "/events"));

        while (json_next(&events)) {
            if (!is_same_event(push, events.value, latest))
                read_event(push, report, info, events.value, false);
        }
    }
}

static enum rc verify(const struct push *push)
{
    struct request *request = push->request;
    struct buf signed_text = buf_in(request->arena);

    buf_add(&signed_text, request->body);
    buf_printf(&signed_text, "/%s", push->feed->key);
    return push_check_signature(push, request->header(request, "sign"),
                                crypto_sha256_hex(request->arena, buf_slice(&signed_text)));
}

static enum rc read_push(const struct push *push)
{
    struct request *request = push->request;

    if (push->feed->key != NULL && verify(push) != RC_OK)
        return request->op.err.rc;

    struct slice json = push_json(push, request->body);
    struct parcel_report *report = push_report(push, push_text(push, json, "/data/number"));

    if (report == NULL)
        return request->op.err.rc;
    report->is_given_up = text_is(push_text(push, json, "/event"), "TRACKING_STOPPED");
    read_history(push, report, json_find(request->arena, json, "/data/track_info"));
    return request->op.err.rc;
}

static void compose(const struct feed *feed, struct slice payload, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    int64_t carrier = json_find_int(arena, payload, "/carrier");
    const char *phone = json_find_text(arena, payload, "/phone");
    struct buf body = buf_in(arena);

    json_begin_array(&body, NULL);
    json_begin_object(&body, NULL);
    json_put_text(&body, "number", json_find_text(arena, payload, "/number"));
    if (carrier != 0)
        json_put_int(&body, "carrier", carrier);
    if (phone != NULL)
        json_put_text(&body, "param", phone);
    json_end_object(&body);
    json_end_array(&body);

    if (subscription_is_renewal(arena, payload))
        transfer->url = text_replace(arena, feed->url, "/register", "/retrack");
    list_append(&transfer->headers, "Content-Type: application/json");
    list_append(&transfer->headers, arena_printf(arena, "17token: %s", feed->key));
    transfer->body = buf_slice(&body);
}

/* 17TRACK answers with HTTP 200 even when it rejects a number. */
static struct verdict judge(struct arena *arena, struct slice reply)
{
    struct slice error = json_find(arena, reply, "/data/rejected/0/error");

    if (json_find(arena, reply, "/data/accepted/0").data != NULL)
        return (struct verdict){ .class = CLASS_NONE };
    if (error.data == NULL)
        error = json_find(arena, reply, "/data/errors/0");

    const char *code = json_find_text(arena, error, "/code");

    if (code == NULL)
        return (struct verdict){ .class = CLASS_TRANSIENT,
                                 .error = "the reply neither accepts nor rejects it" };
    return (struct verdict){
        .class = verdict_class_of_code(error_codes, code, CLASS_PERMANENT),
        .error = arena_printf(arena, "code %s: %s", code,
                              text_or(json_find_text(arena, error, "/message"), "")),
    };
}

const struct feed_format track17_format = {
    .name = "17track",
    .ack_body = "{}",
    .read = read_push,
    .is_aggregator = true,
    .aggregator = AT_17TRACK,
    .default_url = "https://api.17track.net/track/v2.2/register",
    .never_subscribed_error = "code " NOT_REGISTERED,
    .calls_per_second = 3,
    .compose = compose,
    .judge = judge,
};
