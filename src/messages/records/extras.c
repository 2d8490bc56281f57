#include "messages/records/extras.h"

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"

const char *const address_field_names[ADDRESS_FIELD_COUNT] = {
    [ADDRESS_OTHER_TO] = "other_to", [ADDRESS_CC] = "cc",     [ADDRESS_BCC] = "bcc",
    [ADDRESS_REPLY_TO] = "reply_to", [ADDRESS_FROM] = "from",
};

static void parse_addresses(struct list *addresses, struct slice json, enum address_field field)
{
    struct arena *arena = addresses->arena;
    const char *pointer = json_pointer_of(arena, address_field_names[field]);

    for (struct json_walk walk = json_walk(json_find(arena, json, pointer)); json_next(&walk);) {
        struct named_address *named = arena_alloc(arena, sizeof *named);

        named->field = field;
        named->address = json_find_text(arena, walk.value, "/address");
        named->name = json_find_text(arena, walk.value, "/name");
        list_append(addresses, named);
    }
}

static void parse_headers(struct list *headers, struct slice json)
{
    struct arena *arena = headers->arena;

    for (struct json_walk walk = json_walk(json_find(arena, json, "/headers")); json_next(&walk);) {
        struct text_pair *header = arena_alloc(arena, sizeof *header);

        header->name = json_find_text(arena, walk.name, "");
        header->value = json_find_text(arena, walk.value, "");
        list_append(headers, header);
    }
}

static void parse_attachments(struct list *attachments, struct slice json)
{
    struct arena *arena = attachments->arena;
    struct json_walk walk = json_walk(json_find(arena, json, "/attachments"));

    while (json_next(&walk)) {
        struct attachment *attachment = arena_alloc(arena, sizeof *attachment);

        attachment->file_id = json_find_text(arena, walk.value, "/file");
        attachment->size = json_find_int(arena, walk.value, "/size");
        attachment->filename = json_find_text(arena, walk.value, "/filename");
        attachment->content_type = json_find_text(arena, walk.value, "/content_type");
        attachment->content_id = json_find_text(arena, walk.value, "/content_id");
        list_append(attachments, attachment);
    }
}

struct extras extras_parse(struct arena *arena, const char *stored)
{
    struct slice json = slice_of(stored);
    struct extras extras = {
        .addresses = list_in(arena),
        .headers = list_in(arena),
        .attachments = list_in(arena),
    };

    if (stored == NULL)
        return extras;

    extras.link = json_find_text(arena, json, "/link");
    extras.cuts_values = text_is(json_find_text(arena, json, "/cuts_values"), "true");
    extras.to_name = json_find_text(arena, json, "/to_name");
    for (enum address_field field = 0; field < ADDRESS_FIELD_COUNT; field++)
        parse_addresses(&extras.addresses, json, field);
    parse_headers(&extras.headers, json);
    parse_attachments(&extras.attachments, json);
    return extras;
}

static void put_addresses(struct buf *out, const struct extras *extras, enum address_field field,
                          bool is_masked)
{
    json_begin_array(out, address_field_names[field]);
    LIST_EACH (struct named_address, named, &extras->addresses) {
        if (named->field != field)
            continue;
        json_begin_object(out, NULL);
        json_put_text(out, "address", recipient_shown(out->arena, named->address, is_masked));
        json_put_text(out, "name", is_masked ? NULL : named->name);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_attachments(struct buf *out, const struct extras *extras, bool is_masked)
{
    json_begin_array(out, "attachments");
    LIST_EACH (struct attachment, attachment, &extras->attachments) {
        json_begin_object(out, NULL);
        json_put_text(out, "file", attachment->file_id);
        json_put_int(out, "size", attachment->size);
        json_put_text(out, "filename", is_masked ? NULL : attachment->filename);
        json_put_text(out, "content_type", attachment->content_type);
        json_put_text(out, "content_id", is_masked ? NULL : attachment->content_id);
        json_end_object(out);
    }
    json_end_array(out);
}

void extras_put_mail(struct buf *out, const struct extras *extras, bool is_masked)
{
    json_put_text(out, "to_name", is_masked ? NULL : extras->to_name);
    for (enum address_field field = 0; field < ADDRESS_FIELD_COUNT; field++)
        put_addresses(out, extras, field, is_masked);

    json_begin_object(out, "headers");
    LIST_EACH (struct text_pair, header, &extras->headers) {
        json_put_name(out, slice_of(header->name));
        json_put_text(out, NULL, is_masked ? NULL : header->value);
    }
    json_end_object(out);
    put_attachments(out, extras, is_masked);
}

const char *extras_write(const struct extras *extras)
{
    bool is_of_mail = extras->to_name != NULL || extras->addresses.count > 0 ||
                      extras->headers.count > 0 || extras->attachments.count > 0;
    struct buf out = buf_in(extras->addresses.arena);

    if (!is_of_mail && extras->link == NULL && !extras->cuts_values)
        return NULL;

    json_begin_object(&out, NULL);
    if (is_of_mail) {
        extras_put_mail(&out, extras, false);
    } else {
        json_put_text(&out, "link", extras->link);
        json_put_bool(&out, "cuts_values", extras->cuts_values);
    }
    json_end_object(&out);
    return buf_text(&out);
}

const char *extras_sender(const struct extras *extras)
{
    LIST_EACH (struct named_address, named, &extras->addresses) {
        if (named->field == ADDRESS_FROM)
            return named->address;
    }
    return NULL;
}

const char *extras_without(struct arena *arena, const char *stored, const char *address)
{
    struct extras extras = extras_parse(arena, stored);
    struct list all = extras.addresses;

    extras.addresses = list_in(arena);
    LIST_EACH (struct named_address, named, &all) {
        if (address != NULL && !text_is(named->address, address))
            list_append(&extras.addresses, named);
    }
    return extras_write(&extras);
}
