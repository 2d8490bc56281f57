/* The two ways by which events arrive: a shop posts them, or a feed pushes them to a hook. */
#include "features/tracking/routes/routes.h"

#include "base/os/log.h"
#include "base/text/text.h"
#include "core/api/hooks.h"
#include "features/tracking/updates/updates.h"
#include "messages/delivery/unreadable_pushes.h"

#define TIME_MAX_SIZE 64

static void read_event(void *context, struct request *request, struct fields *fields,
                       struct slice json)
{
    struct event_batch *batch = context;
    struct parcel_event *event = report_add_event(list_first(batch->reports));
    const char *code = fields_text(fields, "code", PARCEL_EVENT_MAX_CODE);
    const char *at = fields_text(fields, "at", TIME_MAX_SIZE);
    const char *fault = NULL;

    (void)json;
    event->location = text_or(fields_text(fields, "location", PARCEL_EVENT_MAX_LOCATION), "");
    event->description =
        text_or(fields_text(fields, "description", PARCEL_EVENT_MAX_DESCRIPTION), "");
    if (code != NULL && (event->code = code_parse(request->arena, code, &fault)) == NULL)
        fields_refuse(fields, "code", "%s", fault);
    if (at != NULL && (fault = parcel_event_read_time(event, request->arena, at)) != NULL)
        fields_refuse(fields, "at", "%s", fault);
    fields_require(fields, "code");
}

static void read_events(struct request *request, struct fields *none)
{
    struct event_batch *batch = NEW_INPUT(event_batch, request);
    const char *carrier = route_read_carrier(request);
    const char *number = route_read_number(request);

    (void)none;
    if (carrier == NULL || number == NULL)
        return;
    event_batch_init(batch, request->arena, request->caller->tenant, carrier);
    event_batch_report(batch, number);
    request_items(request, read_event);
}

const struct route parcel_event_routes[] = {
    { "POST", "/v1/parcels/{carrier}/{number}/events", MAY_POST, .read = read_events,
      .kind = &ingest_kind, .takes_items = true, .allows_sources = true },
    { 0 },
};

static void read_push(struct request *request, const void *subject)
{
    const struct feed *feed = subject;
    struct event_batch *batch = NEW_INPUT(event_batch, request);
    struct push push = { feed, request, batch };

    event_batch_init(batch, request->arena, feed->tenant, feed->format->name);
    batch->feed_name = feed->name;
    batch->via = feed->format->is_aggregator ? feed->name : NULL;
    batch->ack_body = feed->format->ack_body;

    if (feed->format->read(&push) == RC_OK && batch->reports.count == 0 && batch->fault != NULL)
        err_set(&request->op.err, RC_INVALID, "%s", batch->fault);

    /* Only the sender sees the refusal, and it will not tell the shop. */
    if (request->op.err.rc != RC_OK) {
        log_line(LOG_WARN, "push refused name=%s cause=%s", feed->name,
                 log_quote(request->arena, request->op.err.detail));
    }
    if (request->op.err.rc == RC_INVALID) {
        const struct tracking *tracking = AS_FEATURE(tracking, request->op.context);

        unreadable_push_refuse(tracking->messages->node->alerts, request, feed->tenant, feed->name);
    }
}

void pushes_add_hooks(void *self, struct list *hooks)
{
    struct tracking *tracking = AS_FEATURE(tracking, self);

    LIST_EACH (struct feed, feed, &tracking->feeds) {
        struct hook *hook = arena_alloc(hooks->arena, sizeof *hook);

        *hook = (struct hook){
            .name = feed->name,
            .secret = feed->secret,
            .read = read_push,
            .kind = &ingest_kind,
            .context = tracking,
            .subject = feed,
        };
        list_append(hooks, hook);
    }
}
