#include "features/tracking/parcels/parcel.h"

#include <strings.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"
#include "messages/intake/recipient_field.h"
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
    return text_is(a->recipient, b->recipient) && a->statuses == b->statuses &&
           slice_equal(slice_of(a->template_name), slice_of(b->template_name)) &&
           slice_equal(slice_of(a->params), slice_of(b->params));
}

static void read_one(struct fields *entry, void *context)
{
    struct reading *reading = context;
    struct subscriber *subscriber = arena_zalloc(entry->arena, sizeof *subscriber);

    subscriber->channel = channel_read(entry, DEFAULT_CHANNEL);
    subscriber->recipient = message_read_recipient(reading->settings, entry, subscriber->channel);
    subscriber->statuses = read_statuses(entry);
    subscriber->template_name = fields_text(entry, "template", TEMPLATE_NAME_MAX_SIZE);
    subscriber->params = params_read(entry, "params");
    if (slice_of(subscriber->params).size > SUBSCRIBER_MAX_PARAMS_SIZE)
        fields_refuse(entry, "params", "exceeds the limit of %zu bytes",
                      SUBSCRIBER_MAX_PARAMS_SIZE);
    fields_require(entry, "to");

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

struct list subscribers_parse(struct arena *arena, const char *stored)
{
    struct json_walk walk = json_walk(slice_of(stored));
    struct list subscribers = list_in(arena);

    while (json_next(&walk)) {
        struct subscriber *subscriber = arena_alloc(arena, sizeof *subscriber);

        subscriber->recipient = json_find_text(arena, walk.value, "/to");
        subscriber->channel = recipient_channel(subscriber->recipient);
        subscriber->statuses = json_find_int(arena, walk.value, "/statuses");
        subscriber->template_name = json_find_text(arena, walk.value, "/template");
        subscriber->params = json_find_text(arena, walk.value, "/params");
        list_append(&subscribers, subscriber);
    }
    return subscribers;
}

const char *subscribers_write(const struct list *subscribers)
{
    struct buf out = buf_in(subscribers->arena);

    json_begin_array(&out, NULL);
    LIST_EACH (struct subscriber, subscriber, subscribers) {
        json_begin_object(&out, NULL);
        json_put_text(&out, "to", subscriber->recipient);
        if (subscriber->statuses != 0)
            json_put_int(&out, "statuses", subscriber->statuses);
        if (subscriber->template_name != NULL)
            json_put_text(&out, "template", subscriber->template_name);
        if (subscriber->params != NULL)
            json_put_raw(&out, "params", slice_of(subscriber->params));
        json_end_object(&out);
    }
    json_end_array(&out);
    return subscribers->count == 0 ? NULL : buf_text(&out);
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

void subscribers_put(struct buf *out, const struct list *subscribers, bool is_masked)
{
    json_begin_array(out, "notify");
    LIST_EACH (struct subscriber, subscriber, subscribers) {
        json_begin_object(out, NULL);
        json_put_text(out, "channel", channel_names[subscriber->channel]);
        json_put_text(out, "to", recipient_shown(out->arena, subscriber->recipient, is_masked));
        put_statuses(out, subscriber);
        json_put_text(out, "template", subscriber->template_name);
        json_put_raw(out, "params", is_masked ? NO_SLICE : slice_of(subscriber->params));
        json_end_object(out);
    }
    json_end_array(out);
}
