/* The provider type `webhook`: posts a message to the URL that is its recipient. */
#include "core/outbound/webhook_signature.h"

#include "base/json/write.h"
#include "core/outbound/address_guard.h"
#include "messages/providers/vendor.h"

#define STATUS_GONE 410

struct sender {
    struct list keys;
    struct guard guard;
};

static const struct sender default_sender;

static const struct setting settings[] = {
    { "secret", "The secret with which bida adds a second signature to each webhook.",
      SETTING_SIGNING_KEYS },
    { "allow", "The private networks to which webhooks may go.", SETTING_NETWORKS },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct sender *sender = arena_alloc(entry->arena, sizeof *sender);

    (void)provider;
    sender->keys = webhook_read_keys(entry, "secret");
    sender->guard = guard_read(entry, "allow");
    return sender;
}

static struct slice body_of(const struct outgoing *outgoing)
{
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "type", "message");
    json_put_time(&body, "timestamp", outgoing->created_at);
    json_begin_object(&body, "data");
    json_put_id(&body, "id", outgoing->id);
    json_put_text(&body, "reference", outgoing->reference);
    json_put_text(&body, "subject", outgoing->subject);
    json_put_text(&body, "text", outgoing->text);
    params_put(&body, "params", &outgoing->params);
    json_put_raw(&body, "payload", slice_of(outgoing->payload));
    json_end_object(&body);
    json_end_object(&body);
    return buf_slice(&body);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct provider *provider = outgoing->provider;
    const struct sender *sender = provider->is_default ? &default_sender : provider->details;

    struct list keys = list_in(outgoing->arena);

    LIST_EACH (struct slice, key, &sender->keys)
        list_append(&keys, key);
    list_append(&keys, &outgoing->receiver_key);

    transfer->url = outgoing->to;
    transfer->guard = &sender->guard;
    transfer->body = body_of(outgoing);
    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE);
    webhook_add_headers(&transfer->headers, &keys,
                        arena_printf(outgoing->arena, "msg_%" PRId64, outgoing->id),
                        now_ms / SECOND_MS, transfer->body);
}

/* The reply's body is never quoted: whoever names a URL must not get to read what it serves. */
static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct verdict verdict = verdict_from_status(transfer);

    (void)outgoing;
    if (transfer->status == STATUS_GONE)
        verdict.class = CLASS_INVALID_RECIPIENT;
    return verdict;
}

const struct provider_type webhook_provider = {
    .name = "webhook",
    .channel = CHANNEL_WEBHOOK,
    .is_default = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
};
