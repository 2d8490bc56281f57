#include "messages/records/fallbacks.h"

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"
#include "messages/records/extras.h"

static struct fallback *parse_one(struct arena *arena, struct slice json)
{
    struct fallback *fallback = arena_alloc(arena, sizeof *fallback);

    *fallback = (struct fallback){
        .after_ms = json_find_int(arena, json, "/after_ms"),
        .recipient = json_find_text(arena, json, "/to"),
        .only_provider = json_find_text(arena, json, "/provider"),
        .extras = json_find_text(arena, json, "/extras"),
        .content.template_name = json_find_text(arena, json, "/template"),
        .content.params = json_find_text(arena, json, "/params"),
        .content.subject = json_find_text(arena, json, "/subject"),
        .content.text = json_find_text(arena, json, "/text"),
        .content.html = slice_of(json_find_text(arena, json, "/html")),
        .content.payload = slice_of(json_find_text(arena, json, "/payload")),
    };
    return fallback;
}

struct list fallbacks_parse(struct arena *arena, const char *stored)
{
    struct list fallbacks = list_in(arena);

    for (struct json_walk walk = json_walk(slice_of(stored)); json_next(&walk);)
        list_append(&fallbacks, parse_one(arena, walk.value));
    return fallbacks;
}

const char *fallbacks_write(const struct list *fallbacks)
{
    struct buf out = buf_in(fallbacks->arena);

    if (fallbacks->count == 0)
        return NULL;

    json_begin_array(&out, NULL);
    LIST_EACH (struct fallback, fallback, fallbacks) {
        json_begin_object(&out, NULL);
        json_put_int(&out, "after_ms", fallback->after_ms);
        json_put_text(&out, "to", fallback->recipient);
        json_put_text(&out, "provider", fallback->only_provider);
        json_put_raw(&out, "extras", slice_of(fallback->extras));
        json_put_text(&out, "template", fallback->content.template_name);
        json_put_raw(&out, "params", slice_of(fallback->content.params));
        json_put_text(&out, "subject", fallback->content.subject);
        json_put_text(&out, "text", fallback->content.text);
        json_put_string(&out, "html", fallback->content.html);
        json_put_string(&out, "payload", fallback->content.payload);
        json_end_object(&out);
    }
    json_end_array(&out);
    return buf_text(&out);
}

int64_t fallbacks_first_wait_ms(struct arena *arena, const char *stored)
{
    return stored == NULL ? 0 : json_find_int(arena, slice_of(stored), "/0/after_ms");
}

const char *fallbacks_without(struct arena *arena, const char *stored, const char *recipient)
{
    struct list all = fallbacks_parse(arena, stored);
    struct list kept = list_in(arena);

    LIST_EACH (struct fallback, fallback, &all) {
        fallback->extras = extras_without(arena, fallback->extras, recipient);
        if (!text_is(fallback->recipient, recipient))
            list_append(&kept, fallback);
    }
    return fallbacks_write(&kept);
}

struct message fallback_message(const struct fallback *fallback, const struct message *before)
{
    return (struct message){
        .tenant = before->tenant,
        .channel = recipient_channel(fallback->recipient),
        .kind = before->kind,
        .recipient = fallback->recipient,
        .reference = before->reference,
        .topic = before->topic,
        .only_provider = fallback->only_provider,
        .extras = fallback->extras,
        .fallback_of = before->id,
    };
}

void fallback_put_wait(struct buf *out, int64_t after_ms)
{
    if (after_ms == 0)
        json_put_raw(out, "fallback_after", NO_SLICE);
    else
        json_put_real(out, "fallback_after", (double)after_ms / SECOND_MS);
}

void fallbacks_put(struct buf *out, const char *stored, bool is_masked)
{
    struct list fallbacks = fallbacks_parse(out->arena, stored);

    json_begin_array(out, "fallback");
    LIST_EACH (struct fallback, fallback, &fallbacks) {
        json_begin_object(out, NULL);
        json_put_text(out, "channel", channel_names[recipient_channel(fallback->recipient)]);
        json_put_text(out, "to", recipient_shown(out->arena, fallback->recipient, is_masked));
        fallback_put_wait(out, fallback->after_ms);
        json_end_object(out);
    }
    json_end_array(out);
}
