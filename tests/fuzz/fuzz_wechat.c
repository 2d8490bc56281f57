/* WeChat's events. Each input is read as an event that has the right signature, and as the cipher
 * text of one. */
#include "fuzz.h"

#include "base/crypto.h"
#include "messages/providers/wechat.h"
#include "request.h"

static const struct wechat_account account = {
    .app_id = "wx1",
    .token = "t",
    .aes_key = { "0123456789abcdef0123456789abcdef", AES_KEY_SIZE },
};

static void read_event(const struct provider_type *type, struct slice body)
{
    struct request *request = request_with(body);
    struct arena *arena = request->arena;
    struct wechat_account plain = { .app_id = account.app_id, .token = account.token };
    struct provider provider = { .name = type->name, .type = type, .details = &plain };
    struct provider_push push = { &provider, list_in(arena), list_in(arena), false, NULL };

    request->method = "POST";
    request->query = slice_of(
        arena_printf(arena, "{\"signature\":\"%s\"}", wechat_sign(arena, "t", "", "", "")));
    type->read_push(&push, request);
    LIST_EACH (struct receipt, receipt, &push.receipts)
        REQUIRE(receipt->vendor_id != NULL);

    struct slice event = wechat_decrypt(arena, &account, base64_encode(arena, body));

    REQUIRE(event.size <= body.size);
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_event(&wechat_provider, (struct slice){ (const char *)data, size });
    read_event(&wechat_mini_provider, (struct slice){ (const char *)data, size });
    return 0;
}
