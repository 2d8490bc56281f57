/* Carriers' pushes, which come without a token. Each format's reader gets each input. */
#include "fuzz.h"

#include "features/tracking/feeds/feed.h"
#include "request.h"

/* With no key or salt, these take a push that is not signed. */
static const struct feed_format *const formats[] = {
    &sf_format,  &zto_format,       &yto_format,     &sto_format,
    &dhl_format, &kuaidi100_format, &track17_format,
};

static void read_push(const struct feed_format *format, struct slice body)
{
    struct request *request = request_with(body);
    struct feed feed = { .name = "feed", .format = format, .tenant = DEFAULT_TENANT };
    struct event_batch batch;

    event_batch_init(&batch, request->arena, feed.tenant, format->name);
    if (format->read(&(struct push){ &feed, request, &batch }) == RC_OK) {
        LIST_EACH (struct parcel_report, report, &batch.reports)
            REQUIRE(report->number != NULL && *report->number != '\0');
    }
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        read_push(formats[i], (struct slice){ (const char *)data, size });
    return 0;
}
