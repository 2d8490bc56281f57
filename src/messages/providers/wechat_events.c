/* Reads what WeChat pushes, as XML or JSON. An account has one URL for all its events, so bida gets
 * its chat messages and follows too, and passes over them. */
#include <endian.h>
#include <stdlib.h>

#include "base/crypto.h"
#include "base/json/from_xml.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "messages/providers/wechat.h"

/* The plain text has random bytes, the size of the event, the event, the AppID and padding. */
#define RANDOM_SIZE 16
#define HEAD_SIZE (RANDOM_SIZE + sizeof(uint32_t))

const struct receipt_format wechat_template_receipts = {
    .vendor_id = "/MsgID",
    .status = "/Status",
    .code = "/Status",
    .delivered = "success",
    .undelivered = "failed*",
    .is_checked_by_get = true,
    .reply = "success",
};

const struct receipt_format wechat_subscribe_receipts = {
    .vendor_id = "/MsgID",
    .status = "/ErrorCode",
    .code = "/ErrorCode",
    .reason = "/ErrorStatus",
    .delivered = "0",
    .undelivered = "*",
    .is_checked_by_get = true,
    .reply = "success",
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *wechat_sign(struct arena *arena, const char *token, const char *timestamp,
                        const char *nonce, const char *encrypted)
{
    const char *parts[] = { token, timestamp, nonce, encrypted };

    qsort(parts, COUNT_OF(parts), sizeof parts[0], compare_texts);
    return crypto_sha1_hex(
        arena, slice_of(arena_printf(arena, "%s%s%s%s", parts[0], parts[1], parts[2], parts[3])));
}

struct slice wechat_decrypt(struct arena *arena, const struct wechat_account *account,
                            const char *encrypted)
{
    const char *key = account->aes_key.data;
    struct slice plain = crypto_aes_cbc_decrypt(arena, key, key, base64_decode(arena, encrypted));
    uint32_t size;

    if (plain.size < HEAD_SIZE)
        return NO_SLICE;
    memcpy(&size, plain.data + RANDOM_SIZE, sizeof size);

    size_t padding = (unsigned char)plain.data[plain.size - 1];
    struct slice event = { plain.data + HEAD_SIZE, be32toh(size) };
    struct slice app_id = slice_of(account->app_id);

    if (HEAD_SIZE + event.size + app_id.size + padding != plain.size ||
        memcmp(event.data + event.size, app_id.data, app_id.size) != 0)
        return NO_SLICE;
    return event;
}

static const char *query_value(const struct request *request, const char *pointer)
{
    return text_or(json_find_text(request->arena, request->query, pointer), "");
}

static enum rc check_signature(struct request *request, const struct wechat_account *account,
                               const char *pointer, const char *encrypted)
{
    const char *expected =
        wechat_sign(request->arena, account->token, query_value(request, "/timestamp"),
                    query_value(request, "/nonce"), encrypted);

    if (crypto_equal(slice_of(expected), slice_of(query_value(request, pointer))))
        return RC_OK;
    return err_coded(&request->op.err, RC_FORBIDDEN, "bad_signature",
                     "the signature is missing or wrong; is \"token\" the same as in WeChat?");
}

/* Returns the event as JSON, or refuses the request. */
static struct slice open_event(struct request *request, const struct wechat_account *account)
{
    struct arena *arena = request->arena;
    struct err *err = &request->op.err;
    struct slice outer = json_from_either(arena, request->body);
    const char *encrypted = json_find_text(arena, outer, "/Encrypt");

    if (account->aes_key.data == NULL) {
        if (check_signature(request, account, "/signature", "") == RC_OK &&
            json_find_text(arena, outer, "/MsgType") == NULL)
            err_set(err, RC_INVALID, "the event cannot be read; if it is encrypted, set aes_key");
        return outer;
    }

    /* Only this signature covers the body. */
    if (encrypted == NULL) {
        err_set(err, RC_INVALID, "the event is not encrypted, but the provider has an aes_key");
        return NO_SLICE;
    }
    if (check_signature(request, account, "/msg_signature", encrypted) != RC_OK)
        return NO_SLICE;

    struct slice inner = json_from_either(arena, wechat_decrypt(arena, account, encrypted));

    if (inner.data == NULL)
        err_set(err, RC_INVALID, "the event cannot be decrypted with this aes_key and app_id");
    return inner;
}

/* In XML the reports are inside an element of their own, and in JSON they are at the top. */
static void read_subscribe_reports(struct provider_push *push, struct request *request,
                                   struct slice event)
{
    struct slice inner = json_find(request->arena, event, "/SubscribeMsgSentEvent");

    for (struct json_walk walk = json_walk(inner.data != NULL ? inner : event); json_next(&walk);) {
        if (slice_is(walk.name, "\"List\""))
            vendor_read_pushed_items(push, request, walk.value);
    }
}

void wechat_read_push(struct provider_push *push, struct request *request)
{
    const struct wechat_account *account = push->provider->details;
    bool is_mini = push->provider->type->receipt_format == &wechat_subscribe_receipts;

    request->reply_type = "text/plain";
    if (!text_is(request->method, "POST")) {
        if (check_signature(request, account, "/signature", "") == RC_OK)
            push->answer = query_value(request, "/echostr");
        return;
    }

    struct slice event = open_event(request, account);
    const char *name = json_find_text(request->arena, event, "/Event");

    if (request->op.err.rc != RC_OK)
        return;
    if (!is_mini && text_is(name, "TEMPLATESENDJOBFINISH"))
        vendor_read_pushed_item(push, event);
    if (is_mini && text_is(name, "subscribe_msg_sent_event"))
        read_subscribe_reports(push, request, event);
}
