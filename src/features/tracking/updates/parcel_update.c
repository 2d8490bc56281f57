#include "features/tracking/updates/updates.h"

#include "core/jobs/events.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"

struct parcel_update parcel_update_open(const struct tracking *tracking, struct txn *txn)
{
    return (struct parcel_update){
        .tracking = tracking,
        .txn = txn,
        .cache = code_cache_in(txn),
        .by_name = map_in(txn->arena),
        .parcels = list_in(txn->arena),
        .new_names = list_in(txn->arena),
        .notices = list_in(txn->arena),
        .doubtful = list_in(txn->arena),
        .outdated = list_in(txn->arena),
        .jobs = list_in(txn->arena),
        .unmapped = list_in(txn->arena),
        .templates = map_in(txn->arena),
    };
}

void parcel_update_lock_named(struct parcel_update *update, const struct list *names)
{
    struct txn *txn = update->txn;
    struct map stored = parcel_store_names(txn, names);
    struct list rows = map_pick(&stored, names);
    struct db_args ids = db_args_in(txn->arena, rows.count);

    LIST_EACH (struct parcel_name, row, &rows)
        db_args_add(&ids, db_int(row->parcel_id));
    db_ids_make_distinct(&ids);

    update->parcels = parcel_store_fetch(txn, ids, DB_LOCK);
    if (update->parcels.count < ids.count)
        db_fail(txn->db, RC_CONTENDED, "a parcel was deleted as it was being locked");

    struct map by_id = map_by_id(&update->parcels);

    LIST_EACH (struct parcel_name, row, &rows)
        map_put(&update->by_name, slice_of(row->name), map_get_id(&by_id, row->parcel_id));
}

struct parcel *parcel_update_draft(const struct parcel_update *update, const char *tenant,
                                   const char *carrier, const char *number)
{
    struct txn *txn = update->txn;
    struct parcel *parcel = arena_alloc(txn->arena, sizeof *parcel);

    *parcel = (struct parcel){
        .tenant = tenant,
        .carrier = carrier,
        .number = number,
        .position = position_at_start(),
        .created_at = txn->now_ms,
        .updated_at = txn->now_ms,
        .seen_at = txn->date_ms,
        .check_at = INT64_MAX,
        .events = list_in(txn->arena),
    };
    return parcel;
}

void parcel_update_add_name(struct parcel_update *update, struct parcel *parcel, const char *name)
{
    struct parcel_name *row = arena_alloc(update->txn->arena, sizeof *row);

    *row = (struct parcel_name){ name, parcel->id };
    list_append(&update->new_names, row);
    map_put(&update->by_name, slice_of(name), parcel);
}

void parcel_update_add(struct parcel_update *update, struct parcel *parcel)
{
    struct arena *arena = update->txn->arena;

    parcel->id = txn_new_id(update->txn);
    list_append(&update->parcels, parcel);
    parcel_update_add_name(update, parcel,
                           parcel_name(arena, parcel->tenant, parcel->carrier, parcel->number));
}

static void announce(struct parcel_update *update, const struct parcel *parcel,
                     const struct position *before)
{
    const struct tracking *tracking = update->tracking;
    struct buf data = buf_in(update->txn->arena);
    struct event event = {
        .tenant = parcel->tenant,
        .type = PARCEL_CHANGED,
        .reference = parcel->reference != NULL ? parcel->reference : parcel->number,
    };

    if (!events_wanted(tracking->jobs, event.tenant, event.type))
        return;
    change_view_put(&data, parcel, before, tracking->language);
    event.data = buf_slice(&data);
    events_make(tracking->jobs, update->txn, &update->jobs, event);
}

bool parcel_update_derive(struct parcel_update *update, struct parcel *parcel)
{
    struct position before = parcel->position;

    parcel->position = derive_position(&parcel->events);
    if (!position_has_changed(&before, &parcel->position))
        return false;
    announce(update, parcel, &before);
    return true;
}

void parcel_update_withdraw(struct parcel_update *update, const struct parcel *parcel,
                            const struct subscriber *subscriber)
{
    struct message *message = arena_alloc(update->txn->arena, sizeof *message);

    *message = notice_address(update->txn->arena, parcel, subscriber);
    list_append(&update->outdated, message);
}

/* After an arrival, no "ready for pickup" may go out, even to those not told of the arrival. */
static void withdraw_from_unnotified(struct parcel_update *update, const struct parcel *parcel,
                                     bool is_notified)
{
    struct list subscribers = subscribers_parse(update->txn->arena, parcel->subscribers);
    struct map notified = map_in(update->txn->arena);

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (is_notified && subscriber_wants(subscriber, parcel->position.meaning.status))
            map_put(&notified, slice_of(subscriber->recipient), subscriber);
    }
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (map_get(&notified, slice_of(subscriber->recipient)) == NULL)
            parcel_update_withdraw(update, parcel, subscriber);
    }
}

/* An event is old when a shop loads last month's events, for example, or corrects a map. */
static bool is_old(const struct parcel_update *update, const struct position *position)
{
    return position->cause != NULL &&
           update->txn->date_ms - position->cause->at > update->tracking->notify_within_ms;
}

static bool differs_from_notified(const struct parcel *parcel)
{
    struct position notified = parcel->notified;

    notified.meaning.is_visible = true;
    return position_has_changed(&notified, &parcel->position);
}

int64_t parcel_update_count_notices(const struct parcel_update *update, const struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    struct list subscribers = subscribers_parse(update->txn->arena, parcel->subscribers);
    int64_t count = 0;

    if (!differs_from_notified(parcel) || !position->meaning.is_visible || is_old(update, position))
        return 0;
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        struct message notice = notice_address(update->txn->arena, parcel, subscriber);
        struct list only = list_of(update->txn->arena, &notice);
        struct map suppressions = suppressions_load(update->txn, &only);

        if (subscriber_wants(subscriber, position->meaning.status) &&
            suppressions_check(&suppressions, &notice) == NULL)
            count++;
    }
    return count;
}

void parcel_update_notify(struct parcel_update *update, struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    bool is_new = differs_from_notified(parcel);

    if (is_new && status_is_ending(position->meaning.status))
        withdraw_from_unnotified(update, parcel,
                                 position->meaning.is_visible && !is_old(update, position));
    if (!is_new || !position->meaning.is_visible)
        return;

    parcel->notified = *position;
    if (parcel->subscribers != NULL && !is_old(update, position))
        notices_draft(update, parcel);
}

void parcel_update_close(struct parcel_update *update)
{
    const struct parcel_limits *limits = &update->tracking->limits;
    struct txn *txn = update->txn;

    LIST_EACH (struct parcel, parcel, &update->parcels) {
        parcel->is_silent = parcel->is_silent && parcel_is_overdue(parcel, limits, txn->date_ms);
        parcel->check_at =
            min_i64(parcel->check_at, parcel_next_check(parcel, limits, txn->now_ms, txn->date_ms));
    }
    parcel_store_add_names(txn, &update->new_names);
    parcel_store_save(txn, &update->parcels);
    notices_store(update);
    topics_withdraw(update->tracking->messages, txn, &update->outdated,
                    "its parcel has a newer status");
    jobs_save(update->tracking->jobs, txn, &update->jobs);
}
