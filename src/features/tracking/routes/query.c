/* The routes that show parcels, and list the statuses that they can have. */
#include "features/tracking/routes/routes.h"

#include "base/json/write.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "features/tracking/parcels/store.h"
#include "messages/channels/recipient.h"
#include "messages/intake/recipient_field.h"

struct lookup {
    const char *carrier;
    const char *number;
};

struct list_request {
    struct parcel_filter filter;
    int64_t silent_for_ms; /* -1 if it is not asked for */
    const char *number;    /* either of these two goes with no other filter */
    const char *recipient;
    struct page_request page;
};

struct listing {
    struct code_cache cache;
    struct parcel_view view;
    struct map parcels; /* by id */
};

static struct parcel_view view_for(struct op *op)
{
    const struct tracking *tracking = AS_FEATURE(tracking, op->context);

    return (struct parcel_view){
        .site = tracking->site,
        .language = tracking->language,
        .is_masked = caller_is_masked(request_of(op)->caller),
    };
}

static void read_get(struct request *request, struct fields *none)
{
    struct lookup *asked = NEW_INPUT(lookup, request);

    (void)none;
    asked->carrier = route_read_carrier(request);
    asked->number = route_read_number(request);
}

static struct parcel *find(struct txn *txn, const char *tenant, const struct lookup *asked)
{
    const char *name = parcel_name(txn->arena, tenant, asked->carrier, asked->number);
    struct list only = list_of(txn->arena, name);
    struct map stored = parcel_store_names(txn, &only);
    const struct parcel_name *row = map_get(&stored, slice_of(name));

    if (row == NULL)
        return NULL;
    return list_first(parcel_store_fetch(txn, DB_ARGS(db_int(row->parcel_id)), DB_NO_LOCK));
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct lookup *asked = INPUT_OF(lookup, op);
    const char *tenant = request_of(op)->caller->tenant;
    struct code_cache cache = code_cache_in(txn);
    struct parcel_view view = view_for(op);

    view.carrier = code_cache_require_carrier(&cache, tenant, asked->carrier, &op->err);
    if (view.carrier == NULL)
        return;

    struct parcel *parcel = find(txn, tenant, asked);

    if (parcel == NULL) {
        err_set(&op->err, RC_NOT_FOUND, "%s has no parcel %s", asked->carrier, asked->number);
        return;
    }

    struct list only = list_of(txn->arena, parcel);

    parcels_read_event_logs(&cache, &only);
    events_sort(&parcel->events);
    view.has_details = true;
    if (parcel->subscription_id != 0)
        view.subscription = job_store_find(txn, tenant, parcel->subscription_id, DB_NO_LOCK);
    parcel_view_put(&op->reply, parcel, view);
}

static void read_search(struct request *request, struct fields *query, struct list_request *asked)
{
    const struct tracking *tracking = AS_FEATURE(tracking, request->op.context);
    const struct parcel_filter *filter = &asked->filter;
    const char *number = fields_text(query, "number", JOB_MAX_REFERENCE);
    const char *fault = NULL;
    bool has_other = filter->carrier != NULL || filter->reference != NULL || filter->only_silent ||
                     filter->status != STATUS_NONE || asked->silent_for_ms >= 0;

    if (number != NULL &&
        (asked->number = parcel_parse_number(request->arena, number, &fault)) == NULL)
        fields_refuse(query, "number", "%s", fault);
    asked->recipient = message_query_recipient(tracking->messages->settings, query, ANY_CHANNEL);
    page_refuse_empty(query, "number");

    if (asked->number != NULL && (has_other || asked->recipient != NULL))
        fields_refuse(query, "number", "cannot be combined with another filter");
    if (asked->recipient != NULL && has_other)
        fields_refuse(query, "to", "cannot be combined with another filter");
}

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *asked = NEW_INPUT(list_request, request);
    struct parcel_filter *filter = &asked->filter;
    const char *carrier = fields_text(query, "carrier", CARRIER_MAX_ID);
    const char *fault = NULL;

    filter->tenant = request->caller->tenant;
    if (carrier != NULL &&
        (filter->carrier = carrier_parse_id(request->arena, carrier, &fault)) == NULL)
        fields_refuse(query, "carrier", "%s", fault);
    page_refuse_empty(query, "reference");
    filter->reference = fields_text(query, "reference", JOB_MAX_REFERENCE);
    filter->status = fields_choice(query, "status", status_names, STATUS_COUNT, STATUS_NONE);
    filter->only_silent = fields_bool(query, "silent", false);
    asked->silent_for_ms = fields_duration(query, "silent_for", 0, 10 * YEAR_MS, -1);
    read_search(request, query, asked);
    asked->page = page_read(query);
}

/* A name starts with the carrier, so this looks for the number at each carrier. */
static void collect_by_number(struct txn *txn, struct page *page, const char *tenant,
                              const char *number)
{
    struct list carriers = counters_list(txn, TRACKING_COUNTS, tenant);
    struct list names = list_in(txn->arena);

    LIST_EACH (struct counts, carrier, &carriers)
        list_append(&names, parcel_name(txn->arena, tenant, carrier->subject, number));

    struct map stored = parcel_store_names(txn, &names);
    struct list found = map_pick(&stored, &names);

    LIST_EACH (struct parcel_name, name, &found)
        page_add(page, name->parcel_id);
}

static void put_parcel(void *context, int64_t id, struct buf *out)
{
    struct listing *listing = context;
    const struct parcel *parcel = map_get_id(&listing->parcels, id);

    if (parcel == NULL)
        return;
    listing->view.carrier = code_cache_carrier(&listing->cache, parcel->tenant, parcel->carrier);
    parcel_view_put(out, parcel, listing->view);
}

static void collect_notifying(struct txn *txn, struct page *page, const char *tenant,
                              const char *recipient)
{
    struct list spellings = recipient_spellings(txn->arena, recipient);

    LIST_EACH (const char, spelling, &spellings) {
        page_merge(page, parcel_store_notifying(txn, tenant, spelling, page->request.before_id,
                                                page->request.limit + 1));
    }
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *asked = INPUT_OF(list_request, op);
    struct parcel_filter filter = asked->filter;
    struct page page = page_start(txn, asked->page);

    if (asked->silent_for_ms >= 0)
        filter.seen_before = txn->date_ms - asked->silent_for_ms;
    if (asked->number != NULL)
        collect_by_number(txn, &page, filter.tenant, asked->number);
    else if (asked->recipient != NULL)
        collect_notifying(txn, &page, filter.tenant, asked->recipient);
    else
        parcels_search(txn, &page, &filter);

    struct list found = parcel_store_fetch_brief(txn, page.ids);
    struct listing listing = { code_cache_in(txn), view_for(op), map_by_id(&found) };

    page_write(&page, &op->reply, put_parcel, &listing);
}

static void answer_statuses(struct request *request, struct fields *query)
{
    struct buf *out = &request->op.reply;

    page_read(query);
    page_begin(out);
    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        json_begin_object(out, NULL);
        json_put_text(out, "status", status_names[status]);
        json_put_text(out, "name_zh", status_traits[status].title[LANGUAGE_ZH]);
        json_put_text(out, "name_en", status_traits[status].title[LANGUAGE_EN]);
        json_put_bool(out, "visible", status_is_visible(status));
        json_put_int(out, "rank", status_traits[status].rank);
        json_end_object(out);
    }
    page_end(out, NULL);
}

const struct route parcel_query_routes[] = {
    { "GET", "/v1/parcels", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "GET", "/v1/parcels/{carrier}/{number}", MAY_READ, .read = read_get,
      .kind = OP_READ(run_get) },
    { "GET", "/v1/parcel-statuses", MAY_READ, .read = answer_statuses },
    { 0 },
};
