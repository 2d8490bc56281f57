#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "features/tracking/events/event_batch.h"
#include "features/tracking/parcels/parcel.h"
#include "features/tracking/updates/updates.h"

/* What one item would do to its parcel. Nothing is changed until all of a delivery's are made. */
struct plan {
    const struct item *item;
    struct parcel *parcel; /* its id is 0 if it is new */
    struct list trail;
    struct list events;        /* one for each of the item's sightings */
    struct list status_change; /* those among them that the trail did not have */
};

static struct list names_in(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct event_batch *event_batch = INPUT_OF(event_batch, op);
        const char *tenant = event_batch->tenant;

        LIST_EACH (struct item, item, &event_batch->items) {
            list_append(&names,
                        parcel_name(txn->arena, tenant, event_batch->carrier, item->number));
            if (event_batch->via != NULL)
                list_append(&names,
                            parcel_alias(txn->arena, tenant, event_batch->via, item->number));
        }
    }
    return names;
}

static struct list codes_in(struct code_cache *code_cache, const struct list *ops)
{
    struct list entries = list_in(code_cache->txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct event_batch *event_batch = INPUT_OF(event_batch, op);

        LIST_EACH (struct item, item, &event_batch->items) {
            LIST_EACH (struct parcel_event, parcel_event, &item->events) {
                const char *code = parcel_event->code;

                if (*code != '\0')
                    list_append(&entries, code_cache_entry(code_cache, event_batch->tenant,
                                                           event_batch->carrier, code));
            }
        }
    }
    return entries;
}

static struct parcel *parcel_for(const struct parcel_update *parcel_update,
                                 const struct event_batch *event_batch, const char *number)
{
    struct arena *arena = parcel_update->txn->arena;
    const char *tenant = event_batch->tenant;
    struct parcel *parcel = NULL;

    if (event_batch->via != NULL)
        parcel = parcel_update_find(parcel_update,
                                    parcel_alias(arena, tenant, event_batch->via, number));
    if (parcel == NULL)
        parcel = parcel_update_find(parcel_update,
                                    parcel_name(arena, tenant, event_batch->carrier, number));
    return parcel != NULL
               ? parcel
               : parcel_update_draft(parcel_update, tenant, event_batch->carrier, number);
}

static struct parcel_event *make_parcel_event(struct parcel_update *parcel_update,
                                              const struct parcel_event *given,
                                              const struct parcel *parcel,
                                              const struct carrier *sender)
{
    struct parcel_event *parcel_event =
        arena_alloc(parcel_update->txn->arena, sizeof *parcel_event);

    *parcel_event = *given;
    parcel_event->received_at = parcel_update->txn->now_ms;
    if (strcmp(sender->id, parcel->carrier) != 0)
        parcel_event->coded_by = sender->id;
    if (parcel_event->is_local)
        parcel_event->at = zone_to_utc(sender->timezone, parcel_event->at);

    const struct code_cache_entry *entry =
        code_cache_entry_of_parcel_event(&parcel_update->code_cache, parcel, parcel_event);

    if (entry != NULL)
        parcel_event_set_meaning(parcel_event, entry->code.meaning);
    return parcel_event;
}

/* NULL if the trail would be too long. */
static struct plan *make_plan(struct parcel_update *parcel_update,
                              const struct event_batch *event_batch, const struct item *item,
                              struct err *err)
{
    struct arena *arena = parcel_update->txn->arena;
    const struct carrier *sender =
        code_cache_carrier(&parcel_update->code_cache, event_batch->tenant, event_batch->carrier);
    struct parcel *parcel = parcel_for(parcel_update, event_batch, item->number);
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    *plan =
        (struct plan){ item, parcel, list_copy(&parcel->trail), list_in(arena), list_in(arena) };

    LIST_EACH (struct parcel_event, given, &item->events) {
        struct parcel_event *parcel_event = make_parcel_event(parcel_update, given, parcel, sender);

        list_append(&plan->events, parcel_event);
        if (plan->trail.count <= EVENT_LOG_MAX_EVENTS && event_log_add(&plan->trail, parcel_event))
            list_append(&plan->status_change, parcel_event);
    }

    if (event_log_is_within_limits(&plan->trail))
        return plan;
    err_coded(err, RC_TOO_LARGE, "trail_full",
              "the parcel %s would have more than %d events, or %zu KB of them", item->number,
              EVENT_LOG_MAX_EVENTS, EVENT_LOG_MAX_SIZE / KIB);
    return NULL;
}

/* The API's reply: for each scan, what it did to the parcel as the scans before it had left it. */
static void put_steps(struct parcel_update *parcel_update, const struct plan *plan, struct buf *out)
{
    struct parcel walked = *plan->parcel;
    size_t next_status_change = 0;

    walked.trail = list_copy(&walked.trail);
    walked.position.cause = fold(&walked.trail).cause;
    LIST_EACH (struct parcel_event, parcel_event, &plan->events) {
        struct position before = walked.position;

        if (next_status_change < plan->status_change.count &&
            list_at(&plan->status_change, next_status_change) == parcel_event) {
            next_status_change++;
            list_append(&walked.trail, parcel_event);
            walked.position = fold(&walked.trail);
        }
        change_view_put(out, (struct change){ &walked, &before, &walked.position },
                        parcel_update->tracking->settings->language);
    }
}

static void take_status_change(struct parcel_update *parcel_update, const struct plan *plan)
{
    const struct parcel *parcel = plan->parcel;

    LIST_EACH (struct parcel_event, parcel_event, &plan->status_change) {
        struct code_cache_entry *entry =
            code_cache_entry_of_parcel_event(&parcel_update->code_cache, parcel, parcel_event);

        if (entry == NULL)
            continue;
        counters_change(parcel_update->txn, TRACKING_COUNTS, parcel->tenant, entry->code.carrier)
            ->of[COUNT_EVENTS]++;
        if (parcel_event->meaning.status == STATUS_NONE)
            unmapped_note(parcel_update->txn, entry, parcel, parcel_event);
    }
}

static void carry_out(struct parcel_update *parcel_update, const struct plan *plan, struct op *op)
{
    const struct event_batch *event_batch = INPUT_OF(event_batch, op);
    struct parcel *parcel = plan->parcel;

    if (plan->item->is_given_up && text_is(parcel->via, event_batch->feed_name))
        parcel->subscription_id = 0;
    if (parcel->id == 0 && plan->status_change.count > 0)
        parcel_update_add(parcel_update, parcel);
    take_status_change(parcel_update, plan);
    if (event_batch->receipt == NULL)
        put_steps(parcel_update, plan, &op->reply);
    if (plan->status_change.count == 0)
        return;

    op->has_created = event_batch->receipt == NULL;
    parcel->trail = plan->trail;
    if (parcel_update_settle(parcel_update, parcel))
        parcel_update_notify(parcel_update, parcel);
    parcel->stored_event_log = event_log_write(&parcel->trail);
    parcel->seen_at = event_log_last_seen(&parcel->trail);
    parcel->updated_at = parcel_update->txn->now_ms;
}

static void report_left_out(const struct parcel_update *parcel_update,
                            const struct event_batch *event_batch, const char *fault)
{
    struct alarm alarm = {
        .cause = { event_batch->tenant, "push_incomplete", event_batch->feed_name },
        .subject = event_batch->feed_name,
        .detail =
            arena_printf(parcel_update->txn->arena, "a part of a push from %s was left out: %s",
                         event_batch->feed_name, fault),
        .lasts_ms = DAY_MS,
    };

    alerts_raise(parcel_update->tracking->alerts, parcel_update->txn, alarm);
}

/* A feed would only send the same again, so one parcel's fault must not hold up the others. */
static struct list make_plans(struct parcel_update *parcel_update,
                              const struct event_batch *event_batch, struct err *err)
{
    struct list plans = list_in(parcel_update->txn->arena);

    if (event_batch->fault != NULL)
        report_left_out(parcel_update, event_batch, event_batch->fault);
    LIST_EACH (struct item, item, &event_batch->items) {
        struct err fault;
        const struct plan *plan = make_plan(parcel_update, event_batch, item, &fault);

        if (plan != NULL)
            list_append(&plans, plan);
        else if (event_batch->feed_name != NULL)
            report_left_out(parcel_update, event_batch, fault.detail);
        else
            *err = fault;
    }
    return plans;
}

static void deliver(struct parcel_update *parcel_update, struct op *op)
{
    const struct event_batch *event_batch = INPUT_OF(event_batch, op);

    if (code_cache_require_carrier(&parcel_update->code_cache, event_batch->tenant,
                                   event_batch->carrier, &op->err) == NULL)
        return;

    struct list plans = make_plans(parcel_update, event_batch, &op->err);

    if (op->err.rc != RC_OK)
        return;
    if (event_batch->receipt == NULL)
        request_begin_items(request_of(op));
    LIST_EACH (struct plan, plan, &plans)
        carry_out(parcel_update, plan, op);
    if (event_batch->receipt == NULL)
        request_end_items(request_of(op));
    else
        buf_add_text(&op->reply, event_batch->receipt);

    if (event_batch->feed_order != NULL)
        subscribing_order(parcel_update, event_batch->feed_name, event_batch->feed_order, 0);
}

static void run_all(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct parcel_update parcel_update = parcel_update_open(first->context, txn);
    struct list names = names_in(txn, ops);

    /* The maps are read after the parcels are locked, so a review never passes a parcel that is
     * about to be stored by an older map. */
    parcel_update_lock_named(&parcel_update, &names);

    struct list codes = codes_in(&parcel_update.code_cache, ops);

    parcels_read_event_logs(&parcel_update.code_cache, &parcel_update.parcels);
    unmapped_open(&parcel_update, &codes);
    LIST_EACH (struct op, op, ops)
        deliver(&parcel_update, op);
    unmapped_close(&parcel_update);
    parcel_update_close(&parcel_update);
}

const struct op_kind ingest_kind = { .run_all = run_all };
