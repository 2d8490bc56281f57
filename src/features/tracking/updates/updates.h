/* updates.h - what changes parcels, and what follows from a change. Only engine threads may call
 * these functions, unless a comment says otherwise. */
#ifndef FEATURES_TRACKING_UPDATES_UPDATES_H
#define FEATURES_TRACKING_UPDATES_UPDATES_H

#include "core/engine/op.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/tracking.h"

/* parcel_update.c holds the parcels that one step of a transaction works on. It locks them, makes
 * those that are new, and stores each change together with its notices. */

struct parcel_update {
    const struct tracking *tracking;
    struct txn *txn;
    struct code_cache cache;
    struct map by_name;    /* the parcels, by name and by alias */
    struct list parcels;   /* all that are locked or made */
    struct list new_names; /* of struct parcel_name */
    struct list notices;   /* of struct message_draft */
    struct list doubtful;  /* those of them that may have been sent before a restore */
    struct list outdated;  /* of struct message, with just its recipient and topic */
    struct list jobs;      /* events and subscriptions */
    struct list unmapped;  /* the code_cache_entry of each unmapped code that is locked */
    struct map templates;  /* for template_store_find_cached */
};

struct parcel_update parcel_update_open(const struct tracking *tracking, struct txn *txn);

/* Locks the parcels that have these names, which may repeat. Call it at most once. */
void parcel_update_lock_named(struct parcel_update *update, const struct list *names);

/* Returns NULL if no parcel in the update has the name. */
static inline struct parcel *parcel_update_find(const struct parcel_update *update,
                                                const char *name)
{
    return map_get(&update->by_name, slice_of(name));
}

/* A draft joins the update only at parcel_update_add. The texts must last for the transaction. */
struct parcel *parcel_update_draft(const struct parcel_update *update, const char *tenant,
                                   const char *carrier, const char *number);
void parcel_update_add(struct parcel_update *update, struct parcel *parcel);
void parcel_update_add_name(struct parcel_update *update, struct parcel *parcel, const char *name);

/* Derives the status from events that have their meanings. Returns whether it has changed, and if
 * so queues a parcel.changed event. */
bool parcel_update_derive(struct parcel_update *update, struct parcel *parcel);

/* Queues the notices of a change, unless it is hidden or old, or is what the last ones said. */
void parcel_update_notify(struct parcel_update *update, struct parcel *parcel);

/* Returns how many notices parcel_update_notify would queue for unsuppressed recipients. */
int64_t parcel_update_count_notices(const struct parcel_update *update,
                                    const struct parcel *parcel);

/* Cancels a subscriber's notice of this parcel, if one has not gone out. */
void parcel_update_withdraw(struct parcel_update *update, const struct parcel *parcel,
                            const struct subscriber *subscriber);

/* Stores the parcels, and all that is queued. */
void parcel_update_close(struct parcel_update *update);

/* ingest.c stores batches of events. The events of one parcel are stored all or not at all, and
 * change it once, so a push of ten old events makes one notice. */

/* An operation's input is a struct event_batch, and its context is the struct tracking. */
extern const struct op_kind ingest_kind;

/* notices.c makes the messages that tell subscribers of a parcel's status. The notices of a parcel
 * share a topic, so a newer one replaces one that has not gone out. */

/* Returns a message with the notice's recipient and topic, but no content. */
struct message notice_address(struct arena *arena, const struct parcel *parcel,
                              const struct subscriber *subscriber);

/* Adds a notice to the update for each subscriber who wants the parcel's status. */
void notices_draft(struct parcel_update *update, const struct parcel *parcel);

/* No notice is refused. One that cannot be rendered is stored as held, with the cause. */
void notices_store(const struct parcel_update *update);

/* Refuses a subscriber to whom no notice could be sent, so that the shop learns of it at once. */
MUST_USE enum rc notices_check(struct parcel_update *update, const struct parcel *parcel,
                               const struct list *subscribers, struct err *err);

/* code_map.c has a tenant's map for a carrier: the tenant's own codes, on top of the presets. */

/* Returns a list of struct code, in the order of their keys. A preset has no `tenant`. */
struct list code_map_list(struct txn *txn, const char *tenant, const char *carrier);

/* Returns the lowest id that a parcel with this stored code can have. */
int64_t code_lowest_parcel(const struct code *code);

struct map_edit {
    const char *tenant;
    const char *carrier;
    struct list codes; /* each with just `code` and `meaning`, and no two the same */

    /* If a file lacks a column, codes keep that value (a name or rank only if the status stays). */
    bool keeps_name;
    bool keeps_visibility;
    bool keeps_rank;
    struct list ignored_columns;
    int64_t hidden_rows;
    const char *encoding; /* These two may be NULL. */
    const char *sheet;

    /* code_map_edit sets these. */
    int64_t added;
    int64_t changed;
};

/* Gives the codes their meanings, and starts to recompute the parcels that may have them. With
 * STATUS_NONE a code goes back to its preset meaning, or to none. */
MUST_USE enum rc code_map_edit(const struct tracking *tracking, struct txn *txn,
                               struct map_edit *edit, struct err *err);

/* code_sheet.c reads and writes a code map as a CSV file. Any thread may call it. */

/* Fills in the edit from a file. An error names its line. */
MUST_USE enum rc code_sheet_read(struct arena *arena, struct slice file, struct map_edit *edit,
                                 struct err *err);

/* Excel can open the result directly, without running a cell as a formula or dropping zeros. */
void code_sheet_write(struct buf *out, const struct list *codes);

/* recompute.c derives the statuses of a tenant's parcels again after a map is edited, one slice in
 * each commit. One row records its progress, and one job goes on from there. */

struct recompute {
    const char *tenant;
    int64_t from_id; /* 0 while none is under way */
};

/* Returns the built-in queue of those jobs. The main thread calls it. */
struct queue recompute_queue(struct tracking *tracking);

/* Every edit of a tenant's carriers and maps takes this lock. */
struct recompute *recompute_lock(struct txn *txn, const char *tenant);

/* Schedules the parcels from this id upwards, in addition to any that are still to do. */
void recompute_from(const struct tracking *tracking, struct txn *txn, struct recompute *recompute,
                    int64_t parcel_id);

/* A forecast says what a recomputation would do if one code had another meaning. */
struct forecast {
    int64_t parcels; /* whose status would change */
    int64_t notices;
};

/* This reads the tenant's parcels from `from_id` upwards, and changes nothing. */
struct forecast recompute_forecast(const struct tracking *tracking, struct txn *txn,
                                   const struct code *code, int64_t from_id);

bool recompute_is_under_way(struct txn *txn, const char *tenant);

/* unmapped_codes.c counts the codes that no map has, and raises one alert for each.
 *
 * Whoever stores an event with such a code locks the code's row, and so does whoever maps it. So
 * the event either gets the new meaning, or is committed before its parcel is recomputed. */

/* Locks those among `entries`, which may repeat, that the cache has read as not mapped. */
void unmapped_open(struct parcel_update *update, const struct list *entries);

/* Counts a new event whose code is locked, and is still not mapped. */
void unmapped_count(struct txn *txn, struct code_cache_entry *entry, const struct parcel *parcel,
                    const struct parcel_event *event);

void unmapped_close(const struct parcel_update *update);

/* Takes a locked code that is being mapped or deleted out of the counts, and ends its alert. */
void unmapped_forget(struct txn *txn, struct code *code);

/* subscriptions.c has the jobs that call a feed's sender, to subscribe a number at an aggregator or
 * to confirm a subscription. Each feed that has a `key` has a queue for them. */

/* The main thread calls this. */
void subscriptions_add_queues(struct tracking *tracking);

/* Returns the new job, which is stored when the update closes. */
const struct job *subscriptions_enqueue(struct parcel_update *update, const char *feed_name,
                                        const char *payload, int64_t delay_ms);

/* Queues a subscription, unless the parcel has one with this phone or one is on its way. Returns
 * its job, or NULL if that has been pruned. */
const struct job *subscriptions_ensure(struct parcel_update *update, const struct feed *feed,
                                       struct parcel *parcel,
                                       const struct subscription_request *request);

#endif
