/* DHL's Unified Push: JSON with shipments, each with its status and perhaps its history. A new
 * subscription first sends a secret, which must be sent back before anything is pushed. */
#include "features/tracking/feeds/feed.h"

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/os/log.h"
#include "base/text/text.h"

#define SECRET_HEADER "DHL-API-Hook-Secret"
#define WORD_MAX_SIZE 200

static const struct setting settings[] = {
    { "token", "The token that each of DHL's pushes of shipments must have.",
      SETTING_TEXT(WORD_MAX_SIZE, NULL) },
    { "header", "The HTTP header in which DHL sends the token.",
      SETTING_TEXT(WORD_MAX_SIZE, "X-Api-Key") },
    { 0 },
};

static void read_settings(struct fields *entry, struct feed *feed)
{
    feed->header = setting_text(entry, "header");
    feed->token = setting_text(entry, "token");
    if (fields_has(entry, "header"))
        fields_require(entry, "token");
}

static bool is_checkpoint(const char *text)
{
    return text != NULL && strlen(text) == 2 && strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 2;
}

/* Express's checkpoints say more than the five status codes. Other divisions have two-letter codes
 * too, with other meanings. */
static const char *code_of(const struct push *push, struct slice shipment, struct slice json_event)
{
    const char *service = push_text(push, shipment, "/service");
    const char *type = push_text(push, json_event, "/typeCode");
    const char *status = push_text(push, json_event, "/status");

    if (service == NULL || strcmp(service, "express") == 0) {
        if (is_checkpoint(type) || is_checkpoint(status))
            return is_checkpoint(type) ? type : status;
    }
    return push_text(push, json_event, "/statusCode");
}

static struct pushed_event event_of(const struct push *push, struct slice shipment,
                                    struct slice json_event)
{
    return (struct pushed_event){
        .time = push_text(push, json_event, "/timestamp"),
        .code = code_of(push, shipment, json_event),
        .location = push_text(push, json_event, "/location/address/addressLocality"),
        .description = text_or(push_text(push, json_event, "/description"),
                               push_text(push, json_event, "/status")),
        .is_from_history = true,
    };
}

/* The status is usually one of the events too, though not always in the same words. */
static void read_shipment(const struct push *push, struct slice shipment)
{
    struct arena *arena = push->request->arena;
    struct parcel_report *report = push_report(push, push_text(push, shipment, "/id"));
    struct json_walk events = json_walk(json_find(arena, shipment, "/events"));
    struct slice status = json_find(arena, shipment, "/status");
    struct pushed_event latest = event_of(push, shipment, status);

    while (json_next(&events)) {
        struct pushed_event event = event_of(push, shipment, events.value);

        event.is_old = status.data != NULL;
        if (event.time != NULL && text_is(latest.time, event.time) &&
            slice_equal(slice_of(latest.code), slice_of(event.code)))
            status = NO_SLICE;
        push_event(push, report, event);
    }
    if (json_kind(status) == JSON_KIND_OBJECT)
        push_event(push, report, latest);
}

/* Only the id is taken from the push's link, so that it cannot send the key elsewhere. */
static enum rc read_validation(const struct push *push, struct slice json)
{
    struct request *request = push->request;
    const char *link = push_text(push, json, "/self");
    const char *id = link == NULL ? NULL : strrchr(link, '/');
    const char *secret = request->header(request, SECRET_HEADER);
    struct buf payload = buf_in(request->arena);

    if (push->feed->key == NULL) {
        log_line(
            LOG_WARN,
            "DHL asks to confirm a subscription, which needs a \"key\" in the settings name=%s",
            push->feed->name);
        return RC_OK;
    }
    if (id == NULL || !text_is_name(id + 1, WORD_MAX_SIZE, "-_") || secret == NULL ||
        !text_is_name(secret, WORD_MAX_SIZE, "-_.~+/="))
        return err_set(&request->op.err, RC_INVALID,
                       "the push lacks a valid \"self\" or " SECRET_HEADER);

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "id", id + 1);
    json_put_text(&payload, "secret", secret);
    json_end_object(&payload);
    push->batch->call_payload = buf_text(&payload);
    return RC_OK;
}

static enum rc check_token(const struct push *push)
{
    struct request *request = push->request;
    const struct feed *feed = push->feed;

    if (feed->token == NULL ||
        crypto_equal(slice_of(request->header(request, feed->header)), slice_of(feed->token)))
        return RC_OK;
    return err_coded(&request->op.err, RC_FORBIDDEN, "bad_signature",
                     "the push's header %s is missing or wrong", feed->header);
}

/* DHL may omit the token from a push about the subscription itself, so only the secret in the URL
 * protects those. */
static enum rc read_push(const struct push *push)
{
    struct request *request = push->request;
    struct slice json = push_json(push, request->body);
    struct slice shipments = json_find(request->arena, json, "/shipments");
    struct json_walk walk = json_walk(shipments);
    const char *scope = push_text(push, json, "/scope");

    if (text_is(scope, "subscription.validate"))
        return read_validation(push, json);
    if (json.data != NULL && scope == NULL && shipments.data == NULL)
        return err_set(&request->op.err, RC_INVALID,
                       "the push has neither \"scope\" nor \"shipments\"");
    if (shipments.data != NULL && check_token(push) != RC_OK)
        return request->op.err.rc;
    while (json_next(&walk))
        read_shipment(push, walk.value);
    return request->op.err.rc;
}

static void compose(const struct feed *feed, struct slice payload, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    const char *secret = json_find_text(arena, payload, "/secret");

    transfer->url = arena_printf(arena, "%s/%s", feed->url, json_find_text(arena, payload, "/id"));
    list_append(&transfer->headers, "Content-Type: application/json");
    list_append(&transfer->headers, arena_printf(arena, "DHL-API-Key: %s", feed->key));
    list_append(&transfer->headers, arena_printf(arena, SECRET_HEADER ": %s", secret));
    transfer->body = slice_of("{}");
}

const struct feed_format dhl_format = {
    .name = "dhl",
    .ack_body = "{}",
    .settings = settings,
    .read_settings = read_settings,
    .read = read_push,
    .default_url = "https://api-eu.dhl.com/tracking/push/v1/subscription",
    .compose = compose,
};
