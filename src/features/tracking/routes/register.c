/* The routes that register and delete a parcel. */
#include <glib.h>

#include "features/tracking/routes/routes.h"
#include "messages/channels/recipient.h"

#include "base/text/text.h"
#include "features/tracking/updates/updates.h"
#include "messages/channels/phone.h"

struct registration {
    const char *tenant;
    const char *carrier;
    const char *number;
    const char *name;

    const char *reference;
    struct list subscribers;
    const char *stored_subscribers;
    const struct feed *feed; /* may be NULL */
    const char *alias;       /* at that feed */
    const char *phone;       /* for that feed; may be NULL */
};

static void read_path(struct request *request, struct fields *none)
{
    struct registration *asked = NEW_INPUT(registration, request);

    (void)none;
    asked->tenant = request->caller->tenant;
    asked->carrier = route_read_carrier(request);
    asked->number = route_read_number(request);
    if (asked->carrier != NULL && asked->number != NULL)
        asked->name = parcel_name(request->arena, asked->tenant, asked->carrier, asked->number);
}

static const struct feed *read_via(const struct request *request, struct fields *body)
{
    const struct tracking *tracking = AS_FEATURE(tracking, request->op.context);
    const char *name = fields_text(body, "via", FEED_MAX_NAME);
    const struct feed *feed = NULL;

    LIST_EACH (struct feed, candidate, &tracking->feeds) {
        if (text_is(name, candidate->name) && text_is(candidate->tenant, request->caller->tenant))
            feed = candidate;
    }

    const char *fault = feed == NULL
                            ? "is not the name of an entry of tracking.pushes in the settings"
                            : feed_subscription_fault(feed);

    if (name != NULL && fault != NULL)
        fields_refuse(body, "via", "%s", fault);

    /* A carrier's own feed pushes all of the shop's parcels, so there is nothing to subscribe. */
    return feed != NULL && feed->format->is_aggregator ? feed : NULL;
}

static const char *first_phone(const struct list *subscribers)
{
    struct list recipients = subscribers_recipients(subscribers);

    LIST_EACH (const char, recipient, &recipients) {
        if (channel_of_recipient(recipient)->has_phone_numbers)
            return recipient;
    }
    return NULL;
}

static void read_put(struct request *request, struct fields *body)
{
    const struct tracking *tracking = AS_FEATURE(tracking, request->op.context);

    read_path(request, body);

    struct registration *asked = INPUT_OF(registration, &request->op);

    asked->reference = fields_text(body, "reference", JOB_MAX_REFERENCE);
    asked->subscribers = subscribers_read(body, tracking->messages->settings);
    asked->feed = read_via(request, body);
    asked->phone = fields_text(body, "phone", PHONE_MAX_TYPED_SIZE);
    if (!fields_ok(body))
        return;

    asked->stored_subscribers = subscribers_write(&asked->subscribers);
    if (asked->feed != NULL)
        asked->alias =
            parcel_alias(request->arena, asked->tenant, asked->feed->name, asked->number);
}

static enum rc check_alias(const struct parcel_update *update, const struct registration *asked,
                           const struct parcel *parcel, struct err *err)
{
    const struct parcel *holder =
        asked->alias == NULL ? NULL : parcel_update_find(update, asked->alias);

    if (holder == NULL || holder == parcel)
        return RC_OK;
    err_coded(err, RC_CONFLICT, "number_taken",
              "the number is subscribed at %s as a parcel of %s; delete that parcel first",
              asked->feed->name, holder->carrier);
    return err_at(err, "/via");
}

/* Names are stored only when the update closes, so the alias may still be among the new names. */
static void drop_alias(struct parcel_update *update, const struct parcel *parcel)
{
    const char *alias =
        parcel_alias(update->txn->arena, parcel->tenant, parcel->via, parcel->number);

    parcel_store_add_names(update->txn, &update->new_names);
    update->new_names = list_in(update->txn->arena);
    parcel_store_drop_name(update->txn, alias);
    map_put(&update->by_name, slice_of(alias), NULL);
}

/* Returns the job that subscribes the parcel, or NULL. A second registration tries again if the
 * first has failed, or if the feed has given the parcel up. */
static const struct job *subscribe(struct parcel_update *update, const struct registration *asked,
                                   struct parcel *parcel, const struct carrier *carrier)
{
    const char *via = asked->feed != NULL ? asked->feed->name : NULL;
    bool is_same_feed = slice_equal(slice_of(via), slice_of(parcel->via));

    if (!is_same_feed) {
        if (parcel->via != NULL)
            drop_alias(update, parcel);
        if (via != NULL)
            parcel_update_add_name(update, parcel, asked->alias);
        parcel->via = via;
        parcel->subscription_id = 0;
    }
    if (via == NULL)
        return NULL;

    struct subscription_request request = {
        .carrier = carrier,
        .number = parcel->number,
        .phone = asked->phone,
        .other_phone = first_phone(&asked->subscribers),
        .was_given_up = is_same_feed && parcel->subscription_id == 0,
    };

    return subscriptions_ensure(update, asked->feed, parcel, &request);
}

/* A phone number that was mistyped and then removed must not get the notices that are queued. */
static void withdraw_from_removed(struct parcel_update *update, const struct parcel *parcel,
                                  const struct list *kept)
{
    struct list before = subscribers_parse(update->txn->arena, parcel->subscribers);
    struct list still_told = subscribers_recipients(kept);

    LIST_EACH (struct subscriber, subscriber, &before) {
        struct list only = list_of(update->txn->arena, subscriber);
        struct list recipients = subscribers_recipients(&only);
        bool is_kept = true;

        LIST_EACH (const char, recipient, &recipients)
            is_kept = is_kept && g_strv_contains(list_slots(&still_told), recipient);
        if (!is_kept)
            parcel_update_withdraw(update, parcel, subscriber);
    }
}

static void put_one(struct parcel_update *update, struct op *op)
{
    const struct registration *asked = INPUT_OF(registration, op);
    const struct carrier *carrier =
        code_cache_require_carrier(&update->cache, asked->tenant, asked->carrier, &op->err);
    struct parcel *parcel = parcel_update_find(update, asked->name);
    struct txn *txn = update->txn;

    if (parcel == NULL)
        parcel = parcel_update_draft(update, asked->tenant, asked->carrier, asked->number);
    if (carrier == NULL || check_alias(update, asked, parcel, &op->err) != RC_OK ||
        notices_check(update, parcel, &asked->subscribers, &op->err) != RC_OK)
        return;

    if (parcel->id == 0)
        parcel_update_add(update, parcel);
    op->has_created = parcel->registered_at == 0;
    if (op->has_created) {
        parcel->registered_at = txn->now_ms;
        parcel->updated_at = txn->now_ms;
    }
    withdraw_from_removed(update, parcel, &asked->subscribers);
    parcel->reference = asked->reference;
    parcel->subscribers = asked->stored_subscribers;

    struct parcel_view view = {
        .site = update->tracking->site,
        .language = update->tracking->language,
        .carrier = carrier,
        .has_details = true,
        .subscription = subscribe(update, asked, parcel, carrier),
    };

    events_sort(&parcel->events);
    parcel_view_put(&op->reply, parcel, view);
}

static void run_puts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct parcel_update update = parcel_update_open(first->context, txn);
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct registration *asked = INPUT_OF(registration, op);

        list_append(&names, asked->name);
        if (asked->alias != NULL)
            list_append(&names, asked->alias);
    }
    parcel_update_lock_named(&update, &names);
    parcels_read_event_logs(&update.cache, &update.parcels);
    LIST_EACH (struct op, op, ops)
        put_one(&update, op);
    parcel_update_close(&update);
}

static void run_delete(struct txn *txn, struct op *op)
{
    const struct registration *asked = INPUT_OF(registration, op);
    struct parcel_update update = parcel_update_open(op->context, txn);
    struct list only = list_of(txn->arena, asked->name);
    struct action action = action_by(txn, request_of(op), "delete", NULL);

    parcel_update_lock_named(&update, &only);
    if (update.parcels.count == 0) {
        err_set(&op->err, RC_NOT_FOUND, "%s has no parcel %s", asked->carrier, asked->number);
        return;
    }

    struct list deleted = update.parcels;

    withdraw_from_removed(&update, list_first(deleted), &asked->subscribers);
    parcel_store_delete(txn, &deleted);
    update.parcels = list_in(txn->arena);
    parcel_update_close(&update);
    action.subject = arena_printf(txn->arena, "parcels/%s/%s", asked->carrier, asked->number);
    actions_record(txn, action);

    struct parcel_view view = {
        .site = update.tracking->site,
        .language = update.tracking->language,
        .carrier = code_cache_carrier(&update.cache, asked->tenant, asked->carrier),
    };

    parcel_view_put(&op->reply, list_first(deleted), view);
}

static const struct op_kind put_kind = { .run_all = run_puts };

const struct route register_routes[] = {
    { "PUT", "/v1/parcels/{carrier}/{number}", MAY_POST, .read = read_put, .kind = &put_kind,
      .allows_sources = true },
    { "DELETE", "/v1/parcels/{carrier}/{number}", MAY_ERASE, .read = read_path,
      .kind = OP_WRITE(run_delete) },
    { 0 },
};
