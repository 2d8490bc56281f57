/* Reads what vendors report: receipts, and the texts that customers write back. */
#include "messages/providers/vendor.h"

#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/cost/segments.h"

static const char *receipt_error(struct arena *arena, const char *code, const char *reason)
{
    const char *parts = code == NULL ? reason : code;

    if (code != NULL && reason != NULL && strcmp(code, reason) != 0)
        parts = arena_printf(arena, "%s: %s", code, reason);
    if (parts == NULL)
        return NULL;

    /* It may be stored before anyone knows whose it is, where no erasure could find it. */
    return mask_phones(arena, text_excerpt(arena, slice_of(parts), REASON_EXCERPT_SIZE));
}

/* Returns NULL if the part is absent or empty. */
static const char *part_of(struct arena *arena, struct slice item, const char *pointer)
{
    const char *text = pointer == NULL ? NULL : json_find_text(arena, item, pointer);

    return text == NULL || *text == '\0' ? NULL : text;
}

int64_t vendor_read_segments(struct arena *arena, struct slice json, const char *pointer)
{
    int64_t count;

    if (!text_to_int(slice_of(text_or(part_of(arena, json, pointer), "")), &count))
        return 0;
    return count > 0 && count <= SEGMENTS_MAX ? count : 0;
}

/* Returns NULL if the item names no message. A status that the format does not list means that the
 * vendor has the message. */
static struct receipt *read_receipt(struct arena *arena, const struct provider *provider,
                                    struct slice item, const struct receipt_format *format)
{
    struct receipt *receipt = arena_zalloc(arena, sizeof *receipt);
    const char *own_id = part_of(arena, item, format->message_id);
    const char *vendor_id = part_of(arena, item, format->vendor_id);
    const char *status = part_of(arena, item, format->status);

    receipt->provider = provider;
    receipt->message_id = own_id == NULL ? 0 : request_parse_id(own_id);
    if (vendor_id != NULL)
        receipt->vendor_id = text_printable(arena, vendor_id, RECEIPT_MAX_VENDOR_ID);
    if (status == NULL || (receipt->message_id == 0 && (own_id != NULL || vendor_id == NULL)))
        return NULL;

    receipt->segments = vendor_read_segments(arena, item, format->segments);
    receipt->state = MESSAGE_SENT;
    if (text_matches_any(format->delivered, status)) {
        receipt->state = MESSAGE_DELIVERED;
    } else if (text_matches_any(format->undelivered, status) &&
               !text_matches_any(text_or(format->pending, ""), status)) {
        receipt->state = MESSAGE_UNDELIVERED;
        receipt->error = receipt_error(arena, part_of(arena, item, format->code),
                                       part_of(arena, item, format->reason));
    }
    return receipt;
}

static int64_t date_of(struct arena *arena, const char *time)
{
    int64_t date_ms;

    if (time != NULL && strchr(time, ' ') != NULL)
        time = arena_printf(arena, "%s+08:00", text_replace(arena, time, " ", "T"));
    return time != NULL && time_parse(time, &date_ms) ? date_ms : 0;
}

/* Returns NULL if the item is not an inbound text. */
static struct inbound_text *read_inbound(struct arena *arena, struct slice item,
                                         const struct inbound_format *format)
{
    const char *from = part_of(arena, item, format->from);
    const char *text = json_find_text(arena, item, format->text);
    const char *calling_code = part_of(arena, item, format->calling_code);

    if (from == NULL || text == NULL)
        return NULL;

    struct inbound_text *inbound = arena_alloc(arena, sizeof *inbound);

    *inbound = (struct inbound_text){
        .from = calling_code == NULL ? from : arena_printf(arena, "+%s%s", calling_code, from),
        .country = format->country,
        .text = text_excerpt(arena, slice_of(text), INBOUND_MAX_TEXT),
        .vendor_id = part_of(arena, item, format->vendor_id),
        .date_ms = date_of(arena, part_of(arena, item, format->time)),
    };
    return inbound;
}

/* An inbound text may have a status too, such as "received", and a receipt may quote its text. */
static bool may_be_inbound(struct arena *arena, struct slice item, const struct provider_type *type)
{
    const struct inbound_format *inbound = type->inbound_format;
    const struct receipt_format *receipts = type->receipt_format;
    const char *status = text_or(part_of(arena, item, receipts->status), "");

    if (inbound == NULL)
        return false;
    if (inbound->marker != NULL)
        return text_is(part_of(arena, item, inbound->marker), inbound->marker_value);
    return !text_matches_any(receipts->delivered, status) &&
           !text_matches_any(receipts->undelivered, status);
}

void vendor_read_pushed_item(struct provider_push *push, struct slice item)
{
    const struct provider_type *type = push->provider->type;
    struct arena *arena = push->receipts.arena;
    const struct inbound_text *inbound =
        may_be_inbound(arena, item, type) ? read_inbound(arena, item, type->inbound_format) : NULL;

    if (inbound != NULL) {
        list_append(&push->texts, inbound);
        return;
    }

    const struct receipt *receipt = read_receipt(arena, push->provider, item, type->receipt_format);

    /* A receipt may name none of bida's messages, as the account may have other users. */
    if (receipt != NULL)
        list_append(&push->receipts, receipt);
    else if (part_of(arena, item, type->receipt_format->status) == NULL)
        push->has_unreadable_item = true;
}

void vendor_read_pushed_items(struct provider_push *push, struct request *request,
                              struct slice items)
{
    struct arena *arena = request->arena;

    if (json_kind(items) == JSON_KIND_OBJECT)
        items = slice_of(arena_printf(arena, "[%s]", arena_text(arena, items)));
    if (json_kind(items) != JSON_KIND_ARRAY) {
        err_set(&request->op.err, RC_INVALID, "the body is not in the format of %s receipts",
                push->provider->type->name);
        return;
    }
    if (json_count(items) > REQUEST_MAX_ITEMS) {
        err_set(&request->op.err, RC_TOO_LARGE, "a push may contain at most %d receipts",
                REQUEST_MAX_ITEMS);
        return;
    }

    struct json_walk walk = json_walk(items);

    while (json_next(&walk))
        vendor_read_pushed_item(push, walk.value);
}

/* Returns what was pushed as JSON, or absent. */
static struct slice json_of(struct request *request, enum push_encoding encoding)
{
    if (encoding == PUSH_QUERY)
        return request->query;
    if (encoding == PUSH_JSON)
        return json_or_repaired(request->arena, request->body);

    struct list fields = form_parse_body(request->arena, request->body);

    return slice_of(params_json(request->arena, &fields));
}

void vendor_read_push(struct provider_push *push, struct request *request)
{
    const struct receipt_format *format = push->provider->type->receipt_format;
    struct slice json = json_of(request, format->encoding);

    vendor_read_pushed_items(push, request,
                             json_find(request->arena, json, text_or(format->list, "")));
}

void vendor_read_sends(struct status_query *query, struct slice sends,
                       const struct receipt_format *format)
{
    struct json_walk walk = json_walk(sends);

    while (json_next(&walk)) {
        struct receipt *found = read_receipt(query->arena, query->provider, walk.value, format);

        if (found != NULL && (found->message_id == query->id || found->message_id == 0))
            list_append(&query->receipts, found);
    }
}
