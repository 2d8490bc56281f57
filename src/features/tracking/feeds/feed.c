#include "features/tracking/feeds/feed.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/api/hooks.h"
#include "features/tracking/parcels/parcel.h"

#define KEY_MAX_SIZE 200
#define MAX_QUOTED_SIZE 40

/* This many digits are enough for a carrier to check, and too few to identify anybody. */
#define PHONE_DIGITS 4

static const struct feed_format *const formats[] = {
    &sf_format,  &zto_format,       &yto_format,     &sto_format,
    &dhl_format, &kuaidi100_format, &track17_format,
};

/* Retries last long, as an unsubscribed parcel gets no events and a repeat does no harm. */
static const struct retry_policy persistent_retry = {
    .max_attempts = 30,
    .within_ms = DAY_MS,
    .jitter = 0.1,
    .waits_ms = { 5 * SECOND_MS, 30 * SECOND_MS, 2 * MINUTE_MS, 10 * MINUTE_MS, HOUR_MS },
    .wait_count = 5,
};

static struct setting_variant format_at(size_t index)
{
    return (struct setting_variant){ formats[index]->name, formats[index]->settings };
}

const struct setting feed_settings[] = {
    { "format", "The carrier or aggregator whose format the pushes have.",
      SETTING_VARIANT(format_at, COUNT_OF(formats)) },
    { "name", "The name in the push URL, /v1/hooks/NAME/SECRET. By default it is the format's.",
      SETTING_TEXT(FEED_MAX_NAME, NULL) },
    { "tenant", "The tenant whose parcels the pushes are about.", SETTING_TENANT },
    { "secret", "The secret at the end of the push URL.", SETTING_HOOK_SECRET },
    { "key", "The API key for bida's calls to the sender. 17TRACK also signs its pushes with it.",
      SETTING_TEXT(KEY_MAX_SIZE, NULL) },
    { "url", "The URL for bida's calls to the sender, in place of the usual one.",
      SETTING_URL(NULL) },
    { "timeout", "How long one call to the sender may take.",
      SETTING_DURATION(1, 10 * MINUTE_MS, 10 * SECOND_MS) },
    { "retry", "How bida retries a failed call to the sender. By default it tries for a day.",
      SETTING_RETRY },
    { 0 },
};

static void read_calls(struct fields *entry, struct feed *feed)
{
    feed->url = text_or(outbound_read_url(entry, "url"), feed->format->default_url);
    feed->key = setting_text(entry, "key");
    if (feed->key != NULL && !text_is_name(feed->key, KEY_MAX_SIZE, "-_.~+/="))
        fields_refuse(entry, "key", "may contain only ASCII letters, digits and - _ . ~ + / =");
    feed->timeout_ms = setting_int(entry, "timeout");
    feed->retry = persistent_retry;
    retry_read(entry, &feed->retry);
}

const struct feed *feed_read(struct fields *entry, const char *public_url)
{
    struct feed *feed = arena_zalloc(entry->arena, sizeof *feed);

    feed->format = formats[setting_choose_variant(entry, "format")];
    feed->name = text_or(setting_text(entry, "name"), feed->format->name);
    if (!text_is_name(feed->name, FEED_MAX_NAME, "-_."))
        fields_refuse(entry, "name", "may contain only ASCII letters, digits and - _ .");
    feed->tenant = access_read_tenant(entry);
    feed->base_url = public_url;
    feed->secret = hook_read_secret(entry, "secret");
    if (feed->format->compose != NULL)
        read_calls(entry, feed);
    if (feed->format->read_settings != NULL)
        feed->format->read_settings(entry, feed);
    fields_require(entry, "secret");
    return fields_ok(entry) ? feed : NULL;
}

const char *feed_subscription_fault(const struct feed *feed)
{
    if (!feed->format->is_aggregator)
        return NULL;
    if (feed->key == NULL)
        return "names an entry of tracking.pushes that has no \"key\", which subscribing needs";
    if (feed->format->needs_base_url && feed->base_url == NULL)
        return "names an entry of tracking.pushes that has no \"base_url\"; subscribing needs "
               "that, or \"public_url\"";
    return NULL;
}

static const char *last_digits(struct arena *arena, const char *phone)
{
    struct buf digits = buf_in(arena);

    for (; phone != NULL && *phone != '\0'; phone++) {
        if (isdigit((unsigned char)*phone))
            buf_add_char(&digits, *phone);
    }
    return digits.size < PHONE_DIGITS ? NULL : buf_text(&digits) + digits.size - PHONE_DIGITS;
}

/* Kuaidi100 refuses a number of these carriers that comes without a phone. */
static bool needs_phone(const struct carrier *carrier)
{
    const char *name = carrier->known_as[AT_KUAIDI100];

    return text_is(name, "shunfeng") || text_is(name, "shunfengkuaiyun") ||
           text_is(name, "zhongtong");
}

const char *subscription_payload(struct arena *arena, const struct feed *feed,
                                 const struct subscription_request *request)
{
    const struct carrier *carrier = request->carrier;
    bool is_phone_required = needs_phone(carrier);
    struct buf payload = buf_in(arena);

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "number", request->number);
    json_put_bool(&payload, "again", request->was_given_up);
    json_put_text(&payload, "carrier", carrier->known_as[feed->format->aggregator]);
    json_put_text(&payload, "phone",
                  last_digits(arena, request->phone == NULL && is_phone_required
                                         ? request->other_phone
                                         : request->phone));
    json_end_object(&payload);
    return buf_text(&payload);
}

bool subscription_is_renewal(struct arena *arena, struct slice payload)
{
    return text_is(json_find_text(arena, payload, "/again"), "true");
}

struct slice subscription_as_new(struct arena *arena, struct slice payload)
{
    return slice_of(
        text_replace(arena, arena_text(arena, payload), "\"again\":true", "\"again\":false"));
}

struct slice push_json(const struct push *push, struct slice body)
{
    struct err *err = &push->request->op.err;
    struct slice json;

    /* One broken character in a description must not cost a parcel its events. */
    if (json_check(slice_of(text_excerpt(push->request->arena, body, SIZE_MAX)), &json, err) ==
        RC_OK)
        return json;
    err_wrap(err, "the push");
    return NO_SLICE;
}

const char *push_text(const struct push *push, struct slice json, const char *pointer)
{
    const char *text = json_find_text(push->request->arena, json, pointer);

    return text == NULL || *text == '\0' ? NULL : text;
}

static void leave_out(const struct push *push, const char *what, const char *text,
                      const char *fault)
{
    struct arena *arena = push->request->arena;

    push->batch->fault = arena_printf(arena, "the %s \"%s\" %s", what,
                                      text_printable(arena, text, MAX_QUOTED_SIZE), fault);
}

/* Counts a parcel or an event towards the limit on a push. */
static bool has_room(const struct push *push)
{
    struct op *op = &push->request->op;

    if (op->err.rc == RC_OK && ++op->weight > REQUEST_MAX_ITEMS)
        err_set(&op->err, RC_TOO_LARGE, "the push has more than %d parcels and events",
                REQUEST_MAX_ITEMS);
    return op->err.rc == RC_OK;
}

struct parcel_report *push_report(const struct push *push, const char *number)
{
    const char *typed = text_or(number, "");
    const char *fault = NULL;
    const char *parsed = parcel_parse_number(push->request->arena, typed, &fault);

    if (parsed == NULL)
        leave_out(push, "number", typed, fault);
    return has_room(push) && parsed != NULL ? event_batch_report(push->batch, parsed) : NULL;
}

static const char *cut(struct arena *arena, const char *text, size_t max_size)
{
    return text == NULL ? "" : text_excerpt(arena, slice_of(text), max_size);
}

void push_event(const struct push *push, struct parcel_report *report, struct pushed_event pushed)
{
    struct arena *arena = push->request->arena;
    const char *fault = NULL;

    if (!has_room(push) || report == NULL)
        return;

    struct parcel_event *event = report_add_event(report);

    event->location = cut(arena, pushed.location, PARCEL_EVENT_MAX_LOCATION);
    event->description = cut(arena, pushed.description, PARCEL_EVENT_MAX_DESCRIPTION);
    if (pushed.time != NULL)
        fault = parcel_event_read_time(event, arena, pushed.time);
    if (fault != NULL)
        leave_out(push, "time", pushed.time, fault);

    event->is_from_history = pushed.is_from_history || !event->is_stamped;
    if (pushed.code != NULL && (event->is_stamped || !pushed.is_old)) {
        const char *code = text_printable(arena, pushed.code, PARCEL_EVENT_MAX_CODE);

        event->code = arena_text(arena, text_trim(slice_of(code)));
    }
}

enum rc push_check_signature(const struct push *push, const char *given, const char *expected)
{
    struct request *request = push->request;

    if (given != NULL &&
        crypto_equal(slice_of(text_lower(request->arena, given)), slice_of(expected)))
        return RC_OK;
    return err_coded(&request->op.err, RC_FORBIDDEN, "bad_signature", "the push's signature is %s",
                     given == NULL ? "missing" : "wrong");
}
