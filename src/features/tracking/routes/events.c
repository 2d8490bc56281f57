/* Scans that a shop posts itself. */
#include "features/tracking/routes/routes.h"

#include "base/text/text.h"
#include "features/tracking/events/event_batch.h"
#include "features/tracking/updates/updates.h"

#define LONGEST_TIME 64

static void read_parcel_event(void *context, struct request *request, struct fields *item,
                              struct slice json)
{
    struct event_batch *event_batch = context;
    struct parcel_event *parcel_event = item_add_sighting(list_first(event_batch->items));
    const char *code = fields_text(item, "code", PARCEL_EVENT_MAX_CODE);
    const char *at = fields_text(item, "at", LONGEST_TIME);
    const char *fault = NULL;

    (void)json;
    parcel_event->location = text_or(fields_text(item, "location", PARCEL_EVENT_MAX_LOCATION), "");
    parcel_event->description =
        text_or(fields_text(item, "description", PARCEL_EVENT_MAX_DESCRIPTION), "");
    if (code != NULL && (parcel_event->code = code_parse(request->arena, code, &fault)) == NULL)
        fields_refuse(item, "code", "%s", fault);
    if (at != NULL && (fault = sighting_read_time(parcel_event, request->arena, at)) != NULL)
        fields_refuse(item, "at", "%s", fault);
    fields_require(item, "code");
}

static void read_events(struct request *request, struct fields *none)
{
    struct event_batch *event_batch = NEW_INPUT(event_batch, request);
    const char *carrier = route_read_carrier(request);
    const char *number = route_read_number(request);

    (void)none;
    if (carrier == NULL || number == NULL)
        return;
    event_batch_init(event_batch, request->arena, request->caller->tenant, carrier);
    event_batch_item(event_batch, number);
    request_items(request, read_parcel_event);
}

const struct route parcel_event_routes[] = {
    { "POST", "/v1/parcels/{carrier}/{number}/events", MAY_POST, .read = read_events,
      .kind = &ingest_kind, .takes_items = true, .allows_sources = true },
    { 0 },
};
