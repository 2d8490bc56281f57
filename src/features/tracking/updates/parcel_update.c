#include "features/tracking/updates/updates.h"

#include "core/jobs/events.h"
#include "features/tracking/parcels/store.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"

struct parcel_update parcel_update_open(const struct tracking *tracking, struct txn *txn)
{
    return (struct parcel_update){
        .tracking = tracking,
        .txn = txn,
        .code_cache = code_cache_in(txn),
        .by_name = map_in(txn->arena),
        .parcels = list_in(txn->arena),
        .new_names = list_in(txn->arena),
        .notices = list_in(txn->arena),
        .outdated = list_in(txn->arena),
        .jobs = list_in(txn->arena),
        .unmapped = list_in(txn->arena),
        .templates = map_in(txn->arena),
    };
}

void parcel_update_lock_named(struct parcel_update *parcel_update, const struct list *names)
{
    struct txn *txn = parcel_update->txn;
    struct map stored = parcel_store_names(txn, names);
    struct list rows = map_pick(&stored, names);
    struct db_args ids = db_args_in(txn->arena, rows.count);

    LIST_EACH (struct parcel_name, row, &rows)
        db_args_add(&ids, db_int(row->parcel_id));
    db_ids_make_distinct(&ids);

    parcel_update->parcels = parcel_store_fetch(txn, ids, DB_LOCK);
    if (parcel_update->parcels.count < ids.count)
        db_fail(txn->db, RC_CONTENDED, "a parcel was deleted as it was being locked");

    struct map by_id = map_by_id(&parcel_update->parcels);

    LIST_EACH (struct parcel_name, row, &rows)
        map_put(&parcel_update->by_name, slice_of(row->name), map_get_id(&by_id, row->parcel_id));
}

struct parcel *parcel_update_draft(const struct parcel_update *parcel_update, const char *tenant,
                                   const char *carrier, const char *number)
{
    struct txn *txn = parcel_update->txn;
    struct parcel *parcel = arena_alloc(txn->arena, sizeof *parcel);

    *parcel = (struct parcel){
        .tenant = tenant,
        .carrier = carrier,
        .number = number,
        .position = position_at_start(),
        .created_at = txn->now_ms,
        .updated_at = txn->now_ms,
        .seen_at = txn->now_ms,
        .check_at = INT64_MAX,
        .trail = list_in(txn->arena),
    };
    return parcel;
}

void parcel_update_add_name(struct parcel_update *parcel_update, struct parcel *parcel,
                            const char *name)
{
    struct parcel_name *row = arena_alloc(parcel_update->txn->arena, sizeof *row);

    *row = (struct parcel_name){ name, parcel->id };
    list_append(&parcel_update->new_names, row);
    map_put(&parcel_update->by_name, slice_of(name), parcel);
}

void parcel_update_add(struct parcel_update *parcel_update, struct parcel *parcel)
{
    struct arena *arena = parcel_update->txn->arena;

    parcel->id = txn_new_id(parcel_update->txn);
    list_append(&parcel_update->parcels, parcel);
    parcel_update_add_name(parcel_update, parcel,
                           parcel_name(arena, parcel->tenant, parcel->carrier, parcel->number));
}

static void announce(struct parcel_update *parcel_update, const struct parcel *parcel,
                     const struct position *before)
{
    const struct tracking *tracking = parcel_update->tracking;
    struct buf data = buf_in(parcel_update->txn->arena);
    struct change change = { parcel, before, &parcel->position };
    struct event event = {
        .tenant = parcel->tenant,
        .type = PARCEL_CHANGED,
        .reference = parcel->reference != NULL ? parcel->reference : parcel->number,
    };

    if (!events_wanted(tracking->jobs, event.tenant, event.type))
        return;
    change_view_put(&data, change, tracking->settings->language);
    event.data = buf_slice(&data);
    events_make(tracking->jobs, parcel_update->txn, &parcel_update->jobs, event);
}

bool parcel_update_settle(struct parcel_update *parcel_update, struct parcel *parcel)
{
    struct position before = parcel->position;

    parcel->position = fold(&parcel->trail);
    if (!position_has_changed(&before, &parcel->position))
        return false;
    announce(parcel_update, parcel, &before);
    return true;
}

void parcel_update_withdraw(struct parcel_update *parcel_update, const struct parcel *parcel,
                            const struct subscriber *subscriber)
{
    struct message *message = arena_alloc(parcel_update->txn->arena, sizeof *message);

    *message = notice_address(parcel_update->txn->arena, parcel, subscriber);
    list_append(&parcel_update->outdated, message);
}

/* Once it has arrived, "ready for pickup" must not follow, even for one who is not told of that. */
static void withdraw_from_the_untold(struct parcel_update *parcel_update,
                                     const struct parcel *parcel, bool is_told)
{
    struct list subscribers = subscribers_parse(parcel_update->txn->arena, parcel->subscribers);
    struct map told = map_in(parcel_update->txn->arena);

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (is_told && subscriber_wants(subscriber, parcel->position.meaning.status))
            map_put(&told, slice_of(subscriber->recipient), subscriber);
    }
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (map_get(&told, slice_of(subscriber->recipient)) == NULL)
            parcel_update_withdraw(parcel_update, parcel, subscriber);
    }
}

/* As when a shop loads last month's events, or corrects a map. */
static bool is_old(const struct parcel_update *parcel_update, const struct position *position)
{
    return position->cause != NULL && parcel_update->txn->now_ms - position->cause->at >
                                          parcel_update->tracking->settings->notify_within_ms;
}

static bool differs_from_told(const struct parcel *parcel)
{
    struct position told = parcel->told;

    told.meaning.is_visible = true;
    return position_has_changed(&told, &parcel->position);
}

int64_t parcel_update_count_notices(const struct parcel_update *parcel_update,
                                    const struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    struct list subscribers = subscribers_parse(parcel_update->txn->arena, parcel->subscribers);
    int64_t count = 0;

    if (!differs_from_told(parcel) || !position->meaning.is_visible ||
        is_old(parcel_update, position))
        return 0;
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        struct message notice = notice_address(parcel_update->txn->arena, parcel, subscriber);
        struct list only = list_of(parcel_update->txn->arena, &notice);
        struct map suppressions = suppressions_load(parcel_update->txn, &only);

        if (subscriber_wants(subscriber, position->meaning.status) &&
            suppressions_bar(&suppressions, &notice) == NULL)
            count++;
    }
    return count;
}

void parcel_update_notify(struct parcel_update *parcel_update, struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    bool is_status_change = differs_from_told(parcel);

    if (is_status_change && status_is_ending(position->meaning.status))
        withdraw_from_the_untold(parcel_update, parcel,
                                 position->meaning.is_visible && !is_old(parcel_update, position));
    if (!is_status_change || !position->meaning.is_visible)
        return;

    parcel->told = *position;
    if (parcel->subscribers != NULL && !is_old(parcel_update, position))
        notices_draft(parcel_update, parcel);
}

void parcel_update_close(struct parcel_update *parcel_update)
{
    const struct parcel_limits *limits = &parcel_update->tracking->settings->limits;
    struct txn *txn = parcel_update->txn;

    LIST_EACH (struct parcel, parcel, &parcel_update->parcels) {
        parcel->is_silent = parcel->is_silent && parcel_is_overdue(parcel, limits, txn->now_ms);
        parcel->check_at =
            min_i64(parcel->check_at, parcel_next_check(parcel, limits, txn->now_ms));
    }
    parcel_store_add_names(txn, &parcel_update->new_names);
    parcel_store_save(txn, &parcel_update->parcels);
    notices_store(parcel_update);
    topics_withdraw(parcel_update->tracking->messages, txn, &parcel_update->outdated,
                    "its parcel has moved on");
    jobs_save(parcel_update->tracking->jobs, txn, &parcel_update->jobs);
}
