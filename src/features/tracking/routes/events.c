/* Scans that a shop posts itself. */
#include "features/tracking/routes/routes.h"

#include "base/text/text.h"
#include "features/tracking/events/event_batch.h"
#include "features/tracking/updates/ingest.h"

#define LONGEST_TIME 64

static void read_scan(void *context, struct request *request, struct fields *item,
                      struct slice json)
{
    struct delivery *delivery = context;
    struct sighting *sighting = item_add_sighting(list_first(delivery->items));
    const char *code = fields_text(item, "code", SCAN_MAX_CODE);
    const char *at = fields_text(item, "at", LONGEST_TIME);
    const char *fault = NULL;

    (void)json;
    sighting->scan.location = text_or(fields_text(item, "location", SCAN_MAX_LOCATION), "");
    sighting->scan.description =
        text_or(fields_text(item, "description", SCAN_MAX_DESCRIPTION), "");
    if (code != NULL && (sighting->scan.code = code_parse(request->arena, code, &fault)) == NULL)
        fields_refuse(item, "code", "%s", fault);
    if (at != NULL && (fault = sighting_read_time(sighting, request->arena, at)) != NULL)
        fields_refuse(item, "at", "%s", fault);
    fields_require(item, "code");
}

static void read_scans(struct request *request, struct fields *none)
{
    struct delivery *delivery = NEW_INPUT(delivery, request);
    const char *carrier = route_read_carrier(request);
    const char *number = route_read_number(request);

    (void)none;
    if (carrier == NULL || number == NULL)
        return;
    delivery_init(delivery, request->arena, request->caller->tenant, carrier);
    delivery_item(delivery, number);
    request_items(request, read_scan);
}

const struct route scan_routes[] = {
    { "POST", "/v1/parcels/{carrier}/{number}/events", MAY_POST, .read = read_scans,
      .kind = &arrivals_kind, .takes_items = true, .allows_sources = true },
    { 0 },
};
