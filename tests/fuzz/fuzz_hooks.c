/* Vendors' receipts and carriers' pushes, which come without a token. Each format reads each input.
 */
#include "fuzz.h"

#include "features/tracking/feeds/feed.h"
#include "messages/providers/provider.h"

/* Twilio's are left out, as nothing but their form is read before their signature is checked. */
static const struct provider_type *const vendors[] = {
    &aliyun_provider,
    &http_provider,
    &qiniu_provider,
    &tencent_provider,
};

/* With no key or salt, these take a push that is not signed. */
static const struct feed_format *const formats[] = {
    &sf_format,
    &dhl_format,
    &kuaidi100_format,
    &track17_format,
};

static const char *no_header(const struct request *request, const char *name)
{
    (void)request;
    (void)name;
    return NULL;
}

static struct request *request_with(struct slice body)
{
    struct request *request = request_new();

    request->body = body;
    request->header = no_header;
    return request;
}

static void read_receipts(const struct provider_type *type, struct slice body)
{
    struct request *request = request_with(body);
    struct provider provider = { .name = type->name, .type = type };
    struct list receipts = list_in(request->arena);

    type->read_receipts(&provider, request, &receipts);
    LIST_EACH (struct receipt, receipt, &receipts)
        REQUIRE(receipt->message_id != 0 || receipt->vendor_id != NULL);
    request_free(request);
}

static void read_push(const struct feed_format *format, struct slice body)
{
    struct request *request = request_with(body);
    struct feed feed = { .name = "feed", .format = format, .tenant = DEFAULT_TENANT };
    struct delivery delivery;

    delivery_init(&delivery, request->arena, feed.tenant, format->name);
    if (format->read(&(struct push){ &feed, request, &delivery }) == RC_OK) {
        LIST_EACH (struct item, item, &delivery.items)
            REQUIRE(item->number != NULL && *item->number != '\0');
    }
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice body = { (const char *)data, size };

    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        read_receipts(vendors[i], body);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        read_push(formats[i], body);
    return 0;
}
