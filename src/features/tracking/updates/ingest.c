#include "features/tracking/updates/ingest.h"

#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "features/tracking/events/event_batch.h"
#include "features/tracking/parcels/view.h"
#include "features/tracking/updates/parcel_update.h"
#include "features/tracking/updates/subscriptions.h"
#include "features/tracking/updates/unmapped_codes.h"

/* What one item would do to its parcel. Nothing is changed until all of a delivery's are made. */
struct plan {
    const struct item *item;
    struct parcel *parcel; /* its id is 0 if it is new */
    struct list trail;
    struct list scans; /* one for each of the item's sightings */
    struct list news;  /* those among them that the trail did not have */
};

static struct list names_in(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct delivery *delivery = INPUT_OF(delivery, op);
        const char *tenant = delivery->tenant;

        LIST_EACH (struct item, item, &delivery->items) {
            list_append(&names, parcel_name(txn->arena, tenant, delivery->carrier, item->number));
            if (delivery->via != NULL)
                list_append(&names, parcel_alias(txn->arena, tenant, delivery->via, item->number));
        }
    }
    return names;
}

static struct list codes_in(struct atlas *atlas, const struct list *ops)
{
    struct list entries = list_in(atlas->txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct delivery *delivery = INPUT_OF(delivery, op);

        LIST_EACH (struct item, item, &delivery->items) {
            LIST_EACH (struct sighting, sighting, &item->sightings) {
                const char *code = sighting->scan.code;

                if (*code != '\0')
                    list_append(&entries,
                                atlas_entry(atlas, delivery->tenant, delivery->carrier, code));
            }
        }
    }
    return entries;
}

static struct parcel *parcel_for(const struct desk *desk, const struct delivery *delivery,
                                 const char *number)
{
    struct arena *arena = desk->txn->arena;
    const char *tenant = delivery->tenant;
    struct parcel *parcel = NULL;

    if (delivery->via != NULL)
        parcel = desk_find(desk, parcel_alias(arena, tenant, delivery->via, number));
    if (parcel == NULL)
        parcel = desk_find(desk, parcel_name(arena, tenant, delivery->carrier, number));
    return parcel != NULL ? parcel : desk_draft(desk, tenant, delivery->carrier, number);
}

static struct scan *make_scan(struct desk *desk, const struct sighting *sighting,
                              const struct parcel *parcel, const struct carrier *sender)
{
    struct scan *scan = arena_alloc(desk->txn->arena, sizeof *scan);

    *scan = sighting->scan;
    scan->received_at = desk->txn->now_ms;
    if (strcmp(sender->id, parcel->carrier) != 0)
        scan->coded_by = sender->id;
    if (sighting->is_local)
        scan->at = zone_to_utc(sender->timezone, scan->at);

    const struct atlas_entry *entry = atlas_entry_of_scan(&desk->atlas, parcel, scan);

    if (entry != NULL)
        scan_set_meaning(scan, entry->code.meaning);
    return scan;
}

/* NULL if the trail would be too long. */
static struct plan *make_plan(struct desk *desk, const struct delivery *delivery,
                              const struct item *item, struct err *err)
{
    struct arena *arena = desk->txn->arena;
    const struct carrier *sender = atlas_carrier(&desk->atlas, delivery->tenant, delivery->carrier);
    struct parcel *parcel = parcel_for(desk, delivery, item->number);
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    *plan =
        (struct plan){ item, parcel, list_copy(&parcel->trail), list_in(arena), list_in(arena) };

    LIST_EACH (struct sighting, sighting, &item->sightings) {
        struct scan *scan = make_scan(desk, sighting, parcel, sender);

        list_append(&plan->scans, scan);
        if (plan->trail.count <= TRAIL_MAX_SCANS && trail_add(&plan->trail, scan))
            list_append(&plan->news, scan);
    }

    if (trail_is_within_limits(&plan->trail))
        return plan;
    err_coded(err, RC_TOO_LARGE, "trail_full",
              "the parcel %s would have more than %d events, or %zu KB of them", item->number,
              TRAIL_MAX_SCANS, TRAIL_MAX_SIZE / KIB);
    return NULL;
}

/* The API's reply: for each scan, what it did to the parcel as the scans before it had left it. */
static void put_steps(struct desk *desk, const struct plan *plan, struct buf *out)
{
    struct parcel walked = *plan->parcel;
    size_t next_news = 0;

    walked.trail = list_copy(&walked.trail);
    walked.position.cause = fold(&walked.trail).cause;
    LIST_EACH (struct scan, scan, &plan->scans) {
        struct position before = walked.position;

        if (next_news < plan->news.count && list_at(&plan->news, next_news) == scan) {
            next_news++;
            list_append(&walked.trail, scan);
            walked.position = fold(&walked.trail);
        }
        change_view_put(out, (struct change){ &walked, &before, &walked.position },
                        desk->tracking->settings->language);
    }
}

static void take_news(struct desk *desk, struct unmapped *unmapped, const struct plan *plan)
{
    const struct parcel *parcel = plan->parcel;

    LIST_EACH (struct scan, scan, &plan->news) {
        struct atlas_entry *entry = atlas_entry_of_scan(&desk->atlas, parcel, scan);

        if (entry == NULL)
            continue;
        counters_change(desk->txn, TRACKING_COUNTS, parcel->tenant, entry->code.carrier)
            ->of[COUNT_SCANS]++;
        if (scan->meaning.status == STATUS_NONE)
            unmapped_note(unmapped, entry, parcel, scan);
    }
}

static void carry_out(struct desk *desk, struct unmapped *unmapped, const struct plan *plan,
                      struct op *op)
{
    const struct delivery *delivery = INPUT_OF(delivery, op);
    struct parcel *parcel = plan->parcel;

    if (plan->item->is_given_up && text_is(parcel->via, delivery->feed_name))
        parcel->subscription_id = 0;
    if (parcel->id == 0 && plan->news.count > 0)
        desk_add(desk, parcel);
    take_news(desk, unmapped, plan);
    if (delivery->receipt == NULL)
        put_steps(desk, plan, &op->reply);
    if (plan->news.count == 0)
        return;

    op->has_created = delivery->receipt == NULL;
    parcel->trail = plan->trail;
    if (desk_settle(desk, parcel))
        desk_notify(desk, parcel);
    parcel->stored_trail = trail_write(&parcel->trail);
    parcel->seen_at = trail_last_seen(&parcel->trail);
    parcel->updated_at = desk->txn->now_ms;
}

static void report_left_out(const struct desk *desk, const struct delivery *delivery,
                            const char *fault)
{
    struct alarm alarm = {
        .cause = { delivery->tenant, "push_incomplete", delivery->feed_name },
        .subject = delivery->feed_name,
        .detail = arena_printf(desk->txn->arena, "a part of a push from %s was left out: %s",
                               delivery->feed_name, fault),
        .lasts_ms = DAY_MS,
    };

    alerts_raise(desk->tracking->alerts, desk->txn, alarm);
}

/* A feed would only send the same again, so one parcel's fault must not hold up the others. */
static struct list make_plans(struct desk *desk, const struct delivery *delivery, struct err *err)
{
    struct list plans = list_in(desk->txn->arena);

    if (delivery->fault != NULL)
        report_left_out(desk, delivery, delivery->fault);
    LIST_EACH (struct item, item, &delivery->items) {
        struct err fault;
        const struct plan *plan = make_plan(desk, delivery, item, &fault);

        if (plan != NULL)
            list_append(&plans, plan);
        else if (delivery->feed_name != NULL)
            report_left_out(desk, delivery, fault.detail);
        else
            *err = fault;
    }
    return plans;
}

static void deliver(struct desk *desk, struct unmapped *unmapped, struct op *op)
{
    const struct delivery *delivery = INPUT_OF(delivery, op);

    if (atlas_require_carrier(&desk->atlas, delivery->tenant, delivery->carrier, &op->err) == NULL)
        return;

    struct list plans = make_plans(desk, delivery, &op->err);

    if (op->err.rc != RC_OK)
        return;
    if (delivery->receipt == NULL)
        request_begin_items(request_of(op));
    LIST_EACH (struct plan, plan, &plans)
        carry_out(desk, unmapped, plan, op);
    if (delivery->receipt == NULL)
        request_end_items(request_of(op));
    else
        buf_add_text(&op->reply, delivery->receipt);

    if (delivery->feed_order != NULL)
        subscribing_order(desk, delivery->feed_name, delivery->feed_order, 0);
}

static void run_all(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct desk desk = desk_open(first->context, txn);
    struct list names = names_in(txn, ops);

    /* The maps are read after the parcels are locked, so a review never passes a parcel that is
     * about to be stored by an older map. */
    desk_lock_named(&desk, &names);

    struct list codes = codes_in(&desk.atlas, ops);

    parcels_read_trails(&desk.atlas, &desk.parcels);

    struct unmapped unmapped = unmapped_open(&desk, &codes);

    LIST_EACH (struct op, op, ops)
        deliver(&desk, &unmapped, op);
    unmapped_close(&unmapped);
    desk_close(&desk);
}

const struct op_kind arrivals_kind = { .run_all = run_all };
