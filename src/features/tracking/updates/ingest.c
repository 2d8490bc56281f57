#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "features/tracking/updates/updates.h"

/* A plan is what one report would do to its parcel. Nothing changes until a batch has all plans. */
struct plan {
    const struct parcel_report *report;
    struct parcel *parcel; /* its id is 0 if it is new */
    struct list events;
    struct list given; /* one for each of the report's events */
    struct list added; /* those among them that the log did not have */
};

static struct list names_in(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct event_batch *batch = INPUT_OF(event_batch, op);
        const char *tenant = batch->tenant;

        LIST_EACH (struct parcel_report, report, &batch->reports) {
            list_append(&names, parcel_name(txn->arena, tenant, batch->carrier, report->number));
            if (batch->via != NULL)
                list_append(&names, parcel_alias(txn->arena, tenant, batch->via, report->number));
        }
    }
    return names;
}

static struct list codes_in(struct code_cache *cache, const struct list *ops)
{
    struct list entries = list_in(cache->txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct event_batch *batch = INPUT_OF(event_batch, op);

        LIST_EACH (struct parcel_report, report, &batch->reports) {
            LIST_EACH (struct parcel_event, event, &report->events) {
                const char *code = event->code;

                if (*code != '\0')
                    list_append(&entries,
                                code_cache_entry(cache, batch->tenant, batch->carrier, code));
            }
        }
    }
    return entries;
}

static struct parcel *parcel_for(const struct parcel_update *update,
                                 const struct event_batch *batch, const char *number)
{
    struct arena *arena = update->txn->arena;
    const char *tenant = batch->tenant;
    struct parcel *parcel = NULL;

    if (batch->via != NULL)
        parcel = parcel_update_find(update, parcel_alias(arena, tenant, batch->via, number));
    if (parcel == NULL)
        parcel = parcel_update_find(update, parcel_name(arena, tenant, batch->carrier, number));
    return parcel != NULL ? parcel : parcel_update_draft(update, tenant, batch->carrier, number);
}

static struct parcel_event *make_event(struct parcel_update *update,
                                       const struct parcel_event *given,
                                       const struct parcel *parcel, const struct carrier *sender)
{
    struct parcel_event *event = arena_alloc(update->txn->arena, sizeof *event);

    *event = *given;
    event->received_at = update->txn->date_ms;
    if (strcmp(sender->id, parcel->carrier) != 0)
        event->coded_by = sender->id;
    if (event->is_local)
        event->at = zone_to_utc(sender->timezone, event->at);

    const struct code_cache_entry *entry = code_cache_event_entry(&update->cache, parcel, event);

    if (entry != NULL)
        parcel_event_set_meaning(event, entry->code.meaning);
    return event;
}

/* Returns NULL if the event log would be too long. */
static struct plan *make_plan(struct parcel_update *update, const struct event_batch *batch,
                              const struct parcel_report *report, struct err *err)
{
    struct arena *arena = update->txn->arena;
    const struct carrier *sender =
        code_cache_carrier(&update->cache, batch->tenant, batch->carrier);
    struct parcel *parcel = parcel_for(update, batch, report->number);
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    *plan =
        (struct plan){ report, parcel, list_copy(&parcel->events), list_in(arena), list_in(arena) };

    LIST_EACH (struct parcel_event, given, &report->events) {
        struct parcel_event *event = make_event(update, given, parcel, sender);

        list_append(&plan->given, event);
        if (plan->events.count <= EVENT_LOG_MAX_EVENTS && event_log_add(&plan->events, event))
            list_append(&plan->added, event);
    }

    if (event_log_is_within_limits(&plan->events))
        return plan;
    err_coded(err, RC_TOO_LARGE, "trail_full",
              "the parcel %s would have more than %d events, or %zu KB of them", report->number,
              EVENT_LOG_MAX_EVENTS, EVENT_LOG_MAX_SIZE / KIB);
    return NULL;
}

/* Writes the API's reply, which says what each event changed after the events before it. */
static void put_steps(struct parcel_update *update, const struct plan *plan, struct buf *out)
{
    struct parcel walked = *plan->parcel;
    size_t next_added = 0;

    walked.events = list_copy(&walked.events);
    walked.position.cause = derive_position(&walked.events).cause;
    LIST_EACH (struct parcel_event, event, &plan->given) {
        struct position before = walked.position;

        if (next_added < plan->added.count && list_at(&plan->added, next_added) == event) {
            next_added++;
            list_append(&walked.events, event);
            walked.position = derive_position(&walked.events);
        }
        change_view_put(out, &walked, &before, update->tracking->language);
    }
}

static void count_codes(struct parcel_update *update, const struct plan *plan)
{
    const struct parcel *parcel = plan->parcel;

    LIST_EACH (struct parcel_event, event, &plan->added) {
        struct code_cache_entry *entry = code_cache_event_entry(&update->cache, parcel, event);

        if (entry == NULL)
            continue;
        counters_change(update->txn, TRACKING_COUNTS, parcel->tenant, entry->code.carrier)
            ->of[COUNT_EVENTS]++;
        if (event->meaning.status == STATUS_NONE)
            unmapped_count(update->txn, entry, parcel, event);
    }
}

static void apply_plan(struct parcel_update *update, const struct plan *plan, struct op *op)
{
    const struct event_batch *batch = INPUT_OF(event_batch, op);
    struct parcel *parcel = plan->parcel;

    if (plan->report->is_given_up && text_is(parcel->via, batch->feed_name))
        parcel->subscription_id = 0;
    if (parcel->id == 0 && plan->added.count > 0)
        parcel_update_add(update, parcel);
    count_codes(update, plan);
    if (batch->ack_body == NULL)
        put_steps(update, plan, &op->reply);
    if (plan->added.count == 0)
        return;

    op->has_created = batch->ack_body == NULL;
    parcel->events = plan->events;
    if (parcel_update_derive(update, parcel))
        parcel_update_notify(update, parcel);
    parcel->stored_event_log = event_log_write(&parcel->events);
    parcel->seen_at = event_log_last_seen(&parcel->events);
    parcel->updated_at = update->txn->now_ms;
}

static void report_left_out(const struct parcel_update *update, const struct event_batch *batch,
                            const char *fault)
{
    struct alert_draft draft = {
        .cause = { batch->tenant, "push_incomplete", batch->feed_name },
        .subject = batch->feed_name,
        .detail = arena_printf(update->txn->arena, "a part of a push from %s was left out: %s",
                               batch->feed_name, fault),
        .lasts_ms = DAY_MS,
    };

    alerts_raise(update->tracking->alerts, update->txn, draft);
}

/* A feed would only send the same again, so one parcel's fault must not hold up the others. */
static struct list make_plans(struct parcel_update *update, const struct event_batch *batch,
                              struct err *err)
{
    struct list plans = list_in(update->txn->arena);

    if (batch->fault != NULL)
        report_left_out(update, batch, batch->fault);
    LIST_EACH (struct parcel_report, report, &batch->reports) {
        struct err fault;
        const struct plan *plan = make_plan(update, batch, report, &fault);

        if (plan != NULL)
            list_append(&plans, plan);
        else if (batch->feed_name != NULL)
            report_left_out(update, batch, fault.detail);
        else
            *err = fault;
    }
    return plans;
}

static void ingest_batch(struct parcel_update *update, struct op *op)
{
    const struct event_batch *batch = INPUT_OF(event_batch, op);

    if (code_cache_require_carrier(&update->cache, batch->tenant, batch->carrier, &op->err) == NULL)
        return;

    struct list plans = make_plans(update, batch, &op->err);

    if (op->err.rc != RC_OK)
        return;
    if (batch->ack_body == NULL)
        request_begin_items(request_of(op));
    LIST_EACH (struct plan, plan, &plans)
        apply_plan(update, plan, op);
    if (batch->ack_body == NULL)
        request_end_items(request_of(op));
    else
        buf_add_text(&op->reply, batch->ack_body);

    if (batch->call_payload != NULL)
        subscriptions_enqueue(update, batch->feed_name, batch->call_payload, 0);
}

static void run_all(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct parcel_update update = parcel_update_open(first->context, txn);
    struct list names = names_in(txn, ops);

    /* The maps are read after the parcels are locked, so a recomputation never skips a parcel that
     * is about to be stored with an older map. */
    parcel_update_lock_named(&update, &names);

    struct list codes = codes_in(&update.cache, ops);

    parcels_read_event_logs(&update.cache, &update.parcels);
    unmapped_open(&update, &codes);
    LIST_EACH (struct op, op, ops)
        ingest_batch(&update, op);
    unmapped_close(&update);
    parcel_update_close(&update);
}

const struct op_kind ingest_kind = { .run_all = run_all };
