#include "features/tracking/parcels/parcel.h"

#include <strings.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"
#include "messages/intake/recipient_field.h"
#include "messages/records/extras.h"
#include "messages/records/fallbacks.h"
#include "messages/templates/template.h"

struct reading {
    const struct message_settings *settings;
    struct list subscribers;
};

static int64_t read_statuses(struct fields *entry)
{
    struct list names = fields_texts(entry, "statuses", STATUS_COUNT);
    int64_t bits = 0;

    if (names.count == 0 && fields_has(entry, "statuses"))
        fields_refuse(entry, "statuses", "is empty; leave it out to notify on every status");

    LIST_EACH (const char, name, &names) {
        enum parcel_status status = STATUS_PENDING;

        while (status < STATUS_COUNT && strcasecmp(name, status_names[status]) != 0)
            status++;
        if (status == STATUS_COUNT) {
            fields_refuse(entry, "statuses", "may contain only these: %s",
                          text_join(entry->arena, status_names, STATUS_COUNT));
        }
        bits |= INT64_C(1) << status;
    }
    return bits;
}

/* Two notices of one change would replace each other, as they share a topic. */
static void refuse_overlap(struct fields *entry, const struct subscriber *subscriber,
                           const struct list *earlier)
{
    LIST_EACH (struct subscriber, other, earlier) {
        bool overlaps = other->statuses == 0 || subscriber->statuses == 0 ||
                        (other->statuses & subscriber->statuses) != 0;

        if (overlaps && text_is(subscriber->recipient, other->recipient))
            fields_refuse(entry, "to", "is listed twice for the same statuses");
    }
}

static bool is_same(const struct subscriber *a, const struct subscriber *b)
{
    struct list one = list_of(a->fallbacks.arena, a);
    struct list other = list_of(a->fallbacks.arena, b);

    return text_is(subscribers_write(&one), subscribers_write(&other));
}

static struct subscriber *read_notice(struct fields *entry, const struct message_settings *settings)
{
    struct subscriber *subscriber = arena_zalloc(entry->arena, sizeof *subscriber);

    subscriber->channel = channel_read(entry, DEFAULT_CHANNEL);
    subscriber->recipient = message_read_recipient(settings, entry, subscriber->channel);
    subscriber->template_name = fields_text(entry, "template", TEMPLATE_NAME_MAX_SIZE);
    subscriber->params = params_read(entry, "params");
    subscriber->link = fields_text(entry, "link", MESSAGE_MAX_LINK);
    subscriber->fallbacks = list_in(entry->arena);

    if (slice_of(subscriber->params).size > SUBSCRIBER_MAX_PARAMS_SIZE)
        fields_refuse(entry, "params", "exceeds the limit of %zu bytes",
                      SUBSCRIBER_MAX_PARAMS_SIZE);
    if (subscriber->link != NULL && !channels[subscriber->channel]->has_link)
        fields_refuse(entry, "link", "is only for the channel wechat");
    fields_require(entry, "to");
    return subscriber;
}

static void read_fallback(struct fields *entry, void *context)
{
    struct reading *reading = context;
    struct subscriber *fallback = read_notice(entry, reading->settings);

    fallback->fallback_after_ms =
        fields_duration(entry, "fallback_after", 1, FALLBACK_MAX_WAIT_MS, 0);
    if (reading->subscribers.count == MESSAGE_MAX_FALLBACKS)
        fields_refuse(entry, "to", "exceeds the limit of %d fallbacks", MESSAGE_MAX_FALLBACKS);
    list_append(&reading->subscribers, fallback);
}

static void read_one(struct fields *entry, void *context)
{
    struct reading *reading = context;
    struct subscriber *subscriber = read_notice(entry, reading->settings);
    struct reading fallbacks = { reading->settings, list_in(entry->arena) };

    subscriber->statuses = read_statuses(entry);
    fields_each(entry, "fallback", read_fallback, &fallbacks);
    subscriber->fallbacks = fallbacks.subscribers;

    /* The buyer is often the receiver too. */
    LIST_EACH (struct subscriber, other, &reading->subscribers) {
        if (is_same(subscriber, other))
            return;
    }
    refuse_overlap(entry, subscriber, &reading->subscribers);
    if (reading->subscribers.count == PARCEL_MAX_SUBSCRIBERS)
        fields_refuse(entry, "to", "exceeds the limit of %d subscribers", PARCEL_MAX_SUBSCRIBERS);
    if (fields_ok(entry))
        list_append(&reading->subscribers, subscriber);
}

struct list subscribers_read(struct fields *body, const struct message_settings *settings)
{
    struct reading reading = { settings, list_in(body->arena) };

    fields_each(body, "notify", read_one, &reading);
    return reading.subscribers;
}

static struct list parse_list(struct arena *arena, struct slice json)
{
    struct list subscribers = list_in(arena);

    for (struct json_walk walk = json_walk(json); json_next(&walk);) {
        struct subscriber *subscriber = arena_alloc(arena, sizeof *subscriber);

        subscriber->recipient = json_find_text(arena, walk.value, "/to");
        subscriber->channel = recipient_channel(subscriber->recipient);
        subscriber->statuses = json_find_int(arena, walk.value, "/statuses");
        subscriber->template_name = json_find_text(arena, walk.value, "/template");
        subscriber->params = json_find_text(arena, walk.value, "/params");
        subscriber->link = json_find_text(arena, walk.value, "/link");
        subscriber->fallbacks = parse_list(arena, json_find(arena, walk.value, "/fallback"));
        subscriber->fallback_after_ms = json_find_int(arena, walk.value, "/after_ms");
        list_append(&subscribers, subscriber);
    }
    return subscribers;
}

struct list subscribers_parse(struct arena *arena, const char *stored)
{
    return parse_list(arena, slice_of(stored));
}

static void write_list(struct buf *out, const char *name, const struct list *subscribers)
{
    json_begin_array(out, name);
    LIST_EACH (struct subscriber, subscriber, subscribers) {
        json_begin_object(out, NULL);
        json_put_text(out, "to", subscriber->recipient);
        if (subscriber->statuses != 0)
            json_put_int(out, "statuses", subscriber->statuses);
        if (subscriber->template_name != NULL)
            json_put_text(out, "template", subscriber->template_name);
        if (subscriber->params != NULL)
            json_put_raw(out, "params", slice_of(subscriber->params));
        if (subscriber->link != NULL)
            json_put_text(out, "link", subscriber->link);
        if (subscriber->fallbacks.count > 0)
            write_list(out, "fallback", &subscriber->fallbacks);
        if (subscriber->fallback_after_ms != 0)
            json_put_int(out, "after_ms", subscriber->fallback_after_ms);
        json_end_object(out);
    }
    json_end_array(out);
}

const char *subscribers_write(const struct list *subscribers)
{
    struct buf out = buf_in(subscribers->arena);

    write_list(&out, NULL, subscribers);
    return subscribers->count == 0 ? NULL : buf_text(&out);
}

struct list subscribers_recipients(const struct list *subscribers)
{
    struct list recipients = list_in(subscribers->arena);

    LIST_EACH (struct subscriber, subscriber, subscribers) {
        list_append(&recipients, subscriber->recipient);
        LIST_EACH (struct subscriber, fallback, &subscriber->fallbacks)
            list_append(&recipients, fallback->recipient);
    }
    return recipients;
}

struct list subscribers_without(const struct list *subscribers, const char *recipient)
{
    struct list others = list_in(subscribers->arena);

    LIST_EACH (struct subscriber, subscriber, subscribers) {
        subscriber->fallbacks = subscribers_without(&subscriber->fallbacks, recipient);
        if (!text_is(subscriber->recipient, recipient))
            list_append(&others, subscriber);
    }
    return others;
}

static void put_statuses(struct buf *out, const struct subscriber *subscriber)
{
    if (subscriber->statuses == 0) {
        json_put_raw(out, "statuses", NO_SLICE);
        return;
    }
    json_begin_array(out, "statuses");
    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        if (subscriber_wants(subscriber, status))
            json_put_text(out, NULL, status_names[status]);
    }
    json_end_array(out);
}

static void put_notice(struct buf *out, const struct subscriber *subscriber, bool is_masked)
{
    json_put_text(out, "channel", channel_names[subscriber->channel]);
    json_put_text(out, "to", recipient_shown(out->arena, subscriber->recipient, is_masked));
    json_put_text(out, "template", subscriber->template_name);
    json_put_raw(out, "params", is_masked ? NO_SLICE : slice_of(subscriber->params));
    if (subscriber->link != NULL)
        json_put_text(out, "link", is_masked ? NULL : subscriber->link);
}

static void put_fallbacks(struct buf *out, const struct list *fallbacks, bool is_masked)
{
    json_begin_array(out, "fallback");
    LIST_EACH (struct subscriber, fallback, fallbacks) {
        json_begin_object(out, NULL);
        put_notice(out, fallback, is_masked);
        fallback_put_wait(out, fallback->fallback_after_ms);
        json_end_object(out);
    }
    json_end_array(out);
}

void subscribers_put(struct buf *out, const struct list *subscribers, bool is_masked)
{
    json_begin_array(out, "notify");
    LIST_EACH (struct subscriber, subscriber, subscribers) {
        json_begin_object(out, NULL);
        put_notice(out, subscriber, is_masked);
        put_statuses(out, subscriber);
        if (subscriber->fallbacks.count > 0)
            put_fallbacks(out, &subscriber->fallbacks, is_masked);
        json_end_object(out);
    }
    json_end_array(out);
}
