#include "features/tracking/updates/parcel_update.h"

#include "core/jobs/events.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/parcels/view.h"
#include "features/tracking/updates/notices.h"
#include "messages/delivery/topics.h"
#include "messages/policy/suppressions.h"

struct desk desk_open(const struct tracking *tracking, struct txn *txn)
{
    return (struct desk){
        .tracking = tracking,
        .txn = txn,
        .atlas = atlas_in(txn),
        .by_name = map_in(txn->arena),
        .parcels = list_in(txn->arena),
        .new_names = list_in(txn->arena),
        .notices = list_in(txn->arena),
        .outdated = list_in(txn->arena),
        .jobs = list_in(txn->arena),
        .templates = map_in(txn->arena),
    };
}

void desk_lock(struct desk *desk, struct db_args ids)
{
    desk->parcels = parcel_store_fetch(desk->txn, ids, DB_LOCK);
}

void desk_lock_named(struct desk *desk, const struct list *names)
{
    struct txn *txn = desk->txn;
    struct map stored = parcel_store_names(txn, names);
    struct list rows = map_pick(&stored, names);
    struct db_args ids = db_args_in(txn->arena, rows.count);
    struct map by_id = map_in(txn->arena);

    LIST_EACH (struct parcel_name, row, &rows)
        db_args_add(&ids, db_int(row->parcel_id));
    db_ids_make_distinct(&ids);

    desk_lock(desk, ids);
    if (desk->parcels.count < ids.count)
        db_fail(txn->db, RC_CONTENDED, "a parcel was deleted as it was being locked");

    LIST_EACH (struct parcel, parcel, &desk->parcels)
        map_put_id(&by_id, parcel->id, parcel);
    LIST_EACH (struct parcel_name, row, &rows)
        map_put(&desk->by_name, slice_of(row->name), map_get_id(&by_id, row->parcel_id));
}

struct parcel *desk_draft(const struct desk *desk, const char *tenant, const char *carrier,
                          const char *number)
{
    struct txn *txn = desk->txn;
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

void desk_add_name(struct desk *desk, struct parcel *parcel, const char *name)
{
    struct parcel_name *row = arena_alloc(desk->txn->arena, sizeof *row);

    *row = (struct parcel_name){ name, parcel->id };
    list_append(&desk->new_names, row);
    map_put(&desk->by_name, slice_of(name), parcel);
}

void desk_add(struct desk *desk, struct parcel *parcel)
{
    struct arena *arena = desk->txn->arena;

    parcel->id = txn_new_id(desk->txn);
    list_append(&desk->parcels, parcel);
    desk_add_name(desk, parcel,
                  parcel_name(arena, parcel->tenant, parcel->carrier, parcel->number));
}

static void announce(struct desk *desk, const struct parcel *parcel, const struct position *before)
{
    const struct tracking *tracking = desk->tracking;
    struct buf data = buf_in(desk->txn->arena);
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
    events_make(tracking->jobs, desk->txn, &desk->jobs, event);
}

bool desk_settle(struct desk *desk, struct parcel *parcel)
{
    struct position before = parcel->position;

    parcel->position = fold(&parcel->trail);
    if (!position_has_changed(&before, &parcel->position))
        return false;
    announce(desk, parcel, &before);
    return true;
}

void desk_withdraw(struct desk *desk, const struct parcel *parcel,
                   const struct subscriber *subscriber)
{
    struct message *message = arena_alloc(desk->txn->arena, sizeof *message);

    *message = notice_address(desk->txn->arena, parcel, subscriber);
    list_append(&desk->outdated, message);
}

/* Once it has arrived, "ready for pickup" must not follow, even for one who is not told of that. */
static void withdraw_from_the_untold(struct desk *desk, const struct parcel *parcel, bool is_told)
{
    struct list subscribers = subscribers_parse(desk->txn->arena, parcel->subscribers);
    struct map told = map_in(desk->txn->arena);

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (is_told && subscriber_wants(subscriber, parcel->position.meaning.status))
            map_put(&told, slice_of(subscriber->recipient), subscriber);
    }
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (map_get(&told, slice_of(subscriber->recipient)) == NULL)
            desk_withdraw(desk, parcel, subscriber);
    }
}

/* As when a shop loads last month's events, or corrects a map. */
static bool is_old(const struct desk *desk, const struct position *position)
{
    return position->cause != NULL &&
           desk->txn->now_ms - position->cause->at > desk->tracking->settings->notify_within_ms;
}

static bool differs_from_told(const struct parcel *parcel)
{
    struct position told = parcel->told;

    told.meaning.is_visible = true;
    return position_has_changed(&told, &parcel->position);
}

int64_t desk_count_notices(const struct desk *desk, const struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    struct list subscribers = subscribers_parse(desk->txn->arena, parcel->subscribers);
    int64_t count = 0;

    if (!differs_from_told(parcel) || !position->meaning.is_visible || is_old(desk, position))
        return 0;
    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        struct message notice = notice_address(desk->txn->arena, parcel, subscriber);
        struct list only = list_of(desk->txn->arena, &notice);
        struct map suppressions = suppressions_load(desk->txn, &only);

        if (subscriber_wants(subscriber, position->meaning.status) &&
            suppressions_bar(&suppressions, &notice) == NULL)
            count++;
    }
    return count;
}

void desk_notify(struct desk *desk, struct parcel *parcel)
{
    const struct position *position = &parcel->position;
    bool is_news = differs_from_told(parcel);

    if (is_news && status_is_ending(position->meaning.status))
        withdraw_from_the_untold(desk, parcel,
                                 position->meaning.is_visible && !is_old(desk, position));
    if (!is_news || !position->meaning.is_visible)
        return;

    parcel->told = *position;
    if (parcel->subscribers == NULL || is_old(desk, position))
        return;
    notices_draft(desk->tracking, desk->txn, parcel,
                  atlas_carrier(&desk->atlas, parcel->tenant, parcel->carrier), &desk->templates,
                  &desk->notices);
}

void desk_close(struct desk *desk)
{
    const struct parcel_limits *limits = &desk->tracking->settings->limits;
    struct txn *txn = desk->txn;

    LIST_EACH (struct parcel, parcel, &desk->parcels) {
        parcel->is_silent = parcel->is_silent && parcel_is_overdue(parcel, limits, txn->now_ms);
        parcel->check_at =
            min_i64(parcel->check_at, parcel_next_check(parcel, limits, txn->now_ms));
    }
    parcel_store_add_names(txn, &desk->new_names);
    parcel_store_save(txn, &desk->parcels);
    notices_store(desk->tracking, txn, &desk->notices);
    topics_withdraw(desk->tracking->messages, txn, &desk->outdated, "its parcel has moved on");
    jobs_save(desk->tracking->jobs, txn, &desk->jobs);
}
