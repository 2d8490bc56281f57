#include "base/crypto.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/files/files.h"
#include "messages/channels/recipient.h"
#include "messages/intake/intake.h"

#define NAME_MAX_SIZE 255
#define HEADER_MAX_NAME 76
#define HEADER_MAX_VALUE 900

/* bida writes these headers itself, or servers add them on the way. */
#define RESERVED_HEADERS                                                                \
    "from sender to cc bcc reply-to subject date message-id mime-version content-type " \
    "content-transfer-encoding content-disposition return-path received dkim-signature resent-*"

struct reading {
    const struct message *message;
    struct extras extras;
    struct map *attached_bytes;
};

/* Reads "li@example.com", "Li <li@example.com>", or an object with `address` and `name`. */
static void read_address(struct fields *item, enum address_field field, struct slice value,
                         struct list *addresses)
{
    struct arena *arena = item->arena;
    struct named_address *named = arena_zalloc(arena, sizeof *named);
    const char *typed = json_find_text(arena, value, "");
    const char *fault = NULL;

    if (json_kind(value) == JSON_KIND_OBJECT) {
        typed = json_find_text(arena, value, "/address");
        named->name = json_find_text(arena, value, "/name");
    } else if (typed != NULL) {
        typed = email_split_name(arena, typed, &named->name);
    }

    named->field = field;
    named->address = email_parse(arena, text_or(typed, ""), &fault);
    if (named->address == NULL)
        fields_refuse(item, address_field_names[field], "%s; give several as a list", fault);
    else if (slice_of(named->name).size > NAME_MAX_SIZE)
        fields_refuse(item, address_field_names[field], "has a name of more than %d bytes",
                      NAME_MAX_SIZE);
    else if (addresses->count == MAIL_MAX_ADDRESSES)
        fields_refuse(item, address_field_names[field],
                      "exceeds the limit of %d addresses in one e-mail", MAIL_MAX_ADDRESSES);
    else
        list_append(addresses, named);
}

static void read_addresses(struct fields *item, enum address_field field, struct reading *reading)
{
    const char *name = address_field_names[field];
    struct slice given = fields_raw(item, name, 64 * KIB);
    struct list *addresses = &reading->extras.addresses;
    size_t count_before = addresses->count;

    if (json_kind(given) == JSON_KIND_ARRAY) {
        for (struct json_walk walk = json_walk(given); fields_ok(item) && json_next(&walk);)
            read_address(item, field, walk.value, addresses);
    } else if (json_kind(given) != JSON_KIND_NULL && !slice_is(given, "\"\"")) {
        read_address(item, field, given, addresses);
    }

    if (field == ADDRESS_FROM && addresses->count > count_before + 1)
        fields_refuse(item, name, "must be one address");
    if (field <= ADDRESS_BCC && addresses->count > count_before &&
        reading->message->kind == KIND_PROMOTION)
        fields_refuse(item, name, "is not for a promotion, which each reader must be able to stop");
}

static struct list read_headers(struct fields *item)
{
    struct list headers = fields_pairs(item, "headers", MAIL_MAX_HEADERS);

    LIST_EACH (struct text_pair, header, &headers) {
        if (!text_is_name(header->name, HEADER_MAX_NAME, "-_."))
            fields_refuse(item, "headers", "has a name that is not of letters, digits and - _ .");
        else if (text_matches_any(RESERVED_HEADERS, text_lower(item->arena, header->name)))
            fields_refuse(item, "headers", "cannot have %s, which bida or a mail server writes",
                          header->name);
        else if (strlen(header->value) > HEADER_MAX_VALUE)
            fields_refuse(item, "headers", "has more than %d bytes for %s", HEADER_MAX_VALUE,
                          header->name);
    }
    return headers;
}

/* Many encoders break Base64 into lines. */
static struct slice read_content(struct fields *entry)
{
    struct arena *arena = entry->arena;
    const char *text = fields_text(entry, "content_base64", SIZE_MAX);

    if (text == NULL)
        return slice_is(fields_raw(entry, "content_base64", SIZE_MAX), "\"\"") ? slice_of("")
                                                                               : NO_SLICE;
    if (strpbrk(text, "\r\n") != NULL)
        text = text_replace(arena, text_replace(arena, text, "\n", ""), "\r", "");

    struct slice content = base64_decode(arena, text);

    if (content.data == NULL)
        fields_refuse(entry, "content_base64", "must be Base64, as from base64_encode()");
    return content;
}

/* The value goes into a header as it is. */
static const char *read_token(struct fields *entry, const char *name, const char *punctuation)
{
    const char *value = fields_text(entry, name, NAME_MAX_SIZE);

    if (value != NULL && !text_is_name(value, NAME_MAX_SIZE, punctuation))
        fields_refuse(entry, name, "may contain only ASCII letters, digits and \"%s\"",
                      punctuation);
    return value;
}

static void read_attachment(struct fields *entry, void *context)
{
    struct reading *reading = context;
    struct attachment *attachment = arena_zalloc(entry->arena, sizeof *attachment);
    struct slice *content = arena_alloc(entry->arena, sizeof *content);

    attachment->filename = file_read_name(entry, "filename");
    attachment->content_type = read_token(entry, "content_type", "/+-._;= ");
    attachment->content_id = read_token(entry, "content_id", "@.-_+=");
    attachment->file_id = fields_text(entry, "file", NAME_MAX_SIZE);
    *content = read_content(entry);

    if (attachment->content_type != NULL && strchr(attachment->content_type, '/') == NULL)
        fields_refuse(entry, "content_type", "must be a media type, such as application/pdf");
    if ((content->data == NULL) == (attachment->file_id == NULL))
        fields_refuse(entry, "content_base64", "or \"file\" is required, but not both");
    if (reading->extras.attachments.count == MAIL_MAX_ATTACHMENTS)
        fields_refuse(entry, "filename", "exceeds the limit of %d attachments",
                      MAIL_MAX_ATTACHMENTS);
    if (content->data != NULL) {
        fields_require(entry, "filename");
        attachment->file_id = file_id_of(entry->arena, reading->message->tenant, NULL, *content);
        map_put(reading->attached_bytes, slice_of(attachment->file_id), content);
    }
    list_append(&reading->extras.attachments, attachment);
}

static void refuse_mail_fields(struct fields *item)
{
    static const char *const names[] = { "attachments", "cc", "bcc", "reply_to" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (fields_has(item, names[i]))
            fields_refuse(item, names[i], "is only for the channel email");
    }
}

struct extras extra_fields_read(struct fields *item, const struct message *message,
                                struct map *attached_bytes)
{
    struct reading reading = { message, extras_parse(item->arena, NULL), attached_bytes };

    reading.extras.link = fields_text(item, "link", MESSAGE_MAX_LINK);
    if (reading.extras.link != NULL && !channel_of(message)->has_link)
        fields_refuse(item, "link", "is only for the channel wechat");

    if (!channel_of(message)->has_attachments) {
        refuse_mail_fields(item);
        return reading.extras;
    }

    reading.extras.to_name = fields_text(item, "to_name", NAME_MAX_SIZE);
    for (enum address_field field = 0; field < ADDRESS_FIELD_COUNT; field++)
        read_addresses(item, field, &reading);
    reading.extras.headers = read_headers(item);
    fields_each(item, "attachments", read_attachment, &reading);
    return reading.extras;
}
