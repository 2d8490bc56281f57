/* updates.h - what changes parcels, and what follows from a change. */
#ifndef FEATURES_TRACKING_UPDATES_UPDATES_H
#define FEATURES_TRACKING_UPDATES_UPDATES_H

#include "core/engine/op.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/tracking.h"

/* parcel_update.c: the parcels that one step of a transaction works on: it locks them, makes those
 * that are new, and stores each change together with its notices. Engine threads only. */

struct parcel_update {
    const struct tracking *tracking;
    struct txn *txn;
    struct code_cache cache;
    struct map by_name;    /* the parcels, by name and by alias */
    struct list parcels;   /* all that are locked or made */
    struct list new_names; /* of struct parcel_name */
    struct list notices;   /* of struct message_draft */
    struct list outdated;  /* of struct message, with just its recipient and topic */
    struct list jobs;      /* events and subscriptions */
    struct list unmapped;  /* the code_cache_entry of each unmapped code that is locked */
    struct map templates;  /* for template_store_recall */
};

struct parcel_update parcel_update_open(const struct tracking *tracking, struct txn *txn);

/* Locks the parcels that have these names, which may repeat. Call one of these two, once. */
void parcel_update_lock_named(struct parcel_update *update, const struct list *names);

/* NULL if no parcel on the desk has the name. */
static inline struct parcel *parcel_update_find(const struct parcel_update *update,
                                                const char *name)
{
    return map_get(&update->by_name, slice_of(name));
}

/* A parcel that is not on the desk until parcel_update_add. The texts must last for the
 * transaction. */
struct parcel *parcel_update_draft(const struct parcel_update *update, const char *tenant,
                                   const char *carrier, const char *number);
void parcel_update_add(struct parcel_update *update, struct parcel *parcel);
void parcel_update_add_name(struct parcel_update *update, struct parcel *parcel, const char *name);

/* Folds a parcel whose scans have their meanings. Returns whether that was a change, and if so
 * queues the event for it. */
bool parcel_update_derive(struct parcel_update *update, struct parcel *parcel);

/* Queues the notices of a change, unless it is hidden or old, or is what the last ones said. */
void parcel_update_notify(struct parcel_update *update, struct parcel *parcel);

/* How many notices parcel_update_notify would queue for recipients who are not suppressed. */
int64_t parcel_update_count_notices(const struct parcel_update *update,
                                    const struct parcel *parcel);

/* Cancels a subscriber's notice of this parcel, if one has not gone out. */
void parcel_update_withdraw(struct parcel_update *update, const struct parcel *parcel,
                            const struct subscriber *subscriber);

/* Stores the parcels, and all that is queued. */
void parcel_update_close(struct parcel_update *update);

/* ingest.c: stores the scans of deliveries, those for each parcel whole or not at all.
 *
 * However many scans a delivery has for a parcel, the parcel changes once, so a push of ten old
 * scans makes one notice. */

/* An operation's input is a struct delivery, and its context the struct tracking. */
extern const struct op_kind ingest_kind;

/* notices.c: words the messages that tell subscribers of a parcel's status. Engine threads only.
 *
 * The notices of a parcel share a topic, so a newer one replaces one that has not gone out. */

/* Whom a notice is for, and under which topic; not what it says. */
struct message notice_address(struct arena *arena, const struct parcel *parcel,
                              const struct subscriber *subscriber);

/* Appends a message_draft for each subscriber who wants the parcel's status. `carrier` may be NULL.
 * `templates` is for template_store_recall. */
void notices_draft(struct parcel_update *update, const struct parcel *parcel);

/* None is refused: one that cannot be worded is stored as held, with the cause. */
void notices_store(const struct parcel_update *update);

/* Refuses a subscriber to whom no notice could be sent, while the shop is still there to hear it.
 */
MUST_USE enum rc notices_check(struct parcel_update *update, const struct parcel *parcel,
                               const struct list *subscribers, struct err *err);

/* code_map.c: a carrier's map as a tenant has it: its own entries over those that ship with bida.
 * Engine threads only. */

/* A list of struct code, in the order of their keys. One that ships with bida has no `tenant`. */
struct list code_map_list(struct txn *txn, const char *tenant, const char *carrier);

/* The lowest id that a parcel with this stored code can have. */
int64_t code_lowest_parcel(const struct code *code);

struct map_edit {
    const char *tenant;
    const char *carrier;
    struct list codes; /* each with just `code` and `meaning`, and no two the same */

    /* A file that lacks a column leaves that as each code has it; its rank, if its status stays. */
    bool keeps_name;
    bool keeps_visibility;
    bool keeps_rank;
    struct list ignored_columns;

    /* From code_map_edit. */
    int64_t added;
    int64_t changed;
};

/* Gives the codes their meanings, and has the parcels that may have them folded again. With
 * STATUS_NONE a code goes back to the meaning that ships with bida, or to none. */
MUST_USE enum rc code_map_edit(const struct tracking *tracking, struct txn *txn,
                               struct map_edit *edit, struct err *err);

/* code_sheet.c: a code map as a CSV file. Pure; any thread. */

/* Fills in what an edit takes from a file. A fault names its line. */
MUST_USE enum rc code_sheet_read(struct arena *arena, struct slice file, struct map_edit *edit,
                                 struct err *err);

/* Excel opens it as it is, and takes no cell for a formula or strips its zeros. */
void code_sheet_write(struct buf *out, const struct list *codes);

/* recompute.c: folds a tenant's parcels again after a map has been edited, a slice in each commit.
 * One row has how far it has come, and one job goes on from there. */

struct recompute {
    const char *tenant;
    int64_t from_id; /* 0 while none is under way */
};

/* The built-in queue of the jobs. */
struct queue recompute_queue(struct tracking *tracking);

/* The rest are for engine threads. Every edit of a tenant's carriers and maps takes this lock. */
struct recompute *recompute_lock(struct txn *txn, const char *tenant);

/* Has the parcels from this id on looked at, as well as those that are still to come. */
void recompute_from(const struct tracking *tracking, struct txn *txn, struct recompute *recompute,
                    int64_t parcel_id);

/* What a review would do if one code had another meaning. */
struct forecast {
    int64_t parcels; /* whose status would change */
    int64_t notices;
};

/* It changes nothing, and reads the tenant's parcels from that id on. */
struct forecast recompute_forecast(const struct tracking *tracking, struct txn *txn,
                                   const struct code *code, int64_t from_id);

bool recompute_is_under_way(struct txn *txn, const char *tenant);

/* unmapped_codes.c: keeps count of the codes that no map has, and raises one alert for each.
 * Engine threads only.
 *
 * Whoever stores such a scan locks its code's row, and so does whoever maps the code. So the scan
 * either gets the new meaning, or is committed before the review of its parcel begins. */

/* Locks those among `entries`, which may repeat, that the atlas has read as not mapped. */
void unmapped_open(struct parcel_update *update, const struct list *entries);

/* Counts a new scan of a code that is among them, and is still not mapped. */
void unmapped_count(struct txn *txn, struct code_cache_entry *entry, const struct parcel *parcel,
                    const struct parcel_event *event);

void unmapped_close(const struct parcel_update *update);

/* A locked code is being mapped or deleted: takes it out of the counts, and ends its alert. */
void unmapped_forget(struct txn *txn, struct code *code);

/* subscriptions.c: the jobs that call a feed's sender: to subscribe a number at an aggregator, or
 * to confirm a subscription. Each feed that has a `key` has a queue for them. */

/* For the thread that starts the server. */
void subscriptions_add_queues(struct tracking *tracking);

/* The rest are for engine threads. Gives the job, which is stored as the desk closes. */
const struct job *subscriptions_enqueue(struct parcel_update *update, const char *feed_name,
                                        const char *payload, int64_t delay_ms);

/* Orders a subscription unless the parcel has one with this phone, or one is on its way. Gives its
 * job, or NULL if that has been pruned. */
const struct job *subscriptions_ensure(struct parcel_update *update, const struct feed *feed,
                                       struct parcel *parcel,
                                       const struct subscription_request *request);

#endif
