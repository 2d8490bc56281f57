/* Vendors' receipts and replies, which come without a token. Each vendor's reader gets each input.
 */
#include "fuzz.h"

#include "base/text/text.h"
#include "messages/providers/provider.h"
#include "request.h"

/* Twilio's are left out, as nothing but their form is read before their signature is checked. */
static const struct provider_type *const vendors[] = {
    &aliyun_provider,  &baidu_provider,      &chuanglan_provider, &http_provider,
    &huawei_provider,  &qiniu_provider,      &ronglian_provider,  &submail_provider,
    &tencent_provider, &volcengine_provider, &yunpian_provider,
};

static void read_receipts(const struct provider_type *type, struct slice body)
{
    struct request *request = request_with(body);
    struct provider provider = { .name = type->name, .type = type };
    struct provider_push push = {
        .provider = &provider,
        .receipts = list_in(request->arena),
        .texts = list_in(request->arena),
    };

    request->query = json_or_absent(body);
    type->read_push(&push, request);
    LIST_EACH (struct inbound_text, text, &push.texts)
        REQUIRE(text_is_utf8(slice_of(text_fold(request->arena, text->text))));
    LIST_EACH (struct receipt, receipt, &push.receipts)
        REQUIRE(receipt->message_id != 0 || receipt->vendor_id != NULL);
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        read_receipts(vendors[i], (struct slice){ (const char *)data, size });
    return 0;
}
