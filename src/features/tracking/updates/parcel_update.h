/* parcel_update.h - the parcels that one step of a transaction works on: it locks them, makes those
 * that are new, and stores each change together with its notices. Engine threads only. */
#ifndef TRACKING_UPDATES_PARCEL_UPDATE_H
#define TRACKING_UPDATES_PARCEL_UPDATE_H

#include "features/tracking/parcels/code_cache.h"
#include "features/tracking/parcels/subscribers.h"
#include "features/tracking/tracking.h"

struct desk {
    const struct tracking *tracking;
    struct txn *txn;
    struct atlas atlas;
    struct map by_name;    /* the parcels, by name and by alias */
    struct list parcels;   /* all that are locked or made */
    struct list new_names; /* of struct parcel_name */
    struct list notices;   /* of struct message_draft */
    struct list outdated;  /* of struct message, with just its recipient and topic */
    struct list jobs;      /* events and subscriptions */
    struct map templates;  /* for template_store_recall */
};

struct desk desk_open(const struct tracking *tracking, struct txn *txn);

/* Locks the parcels that have these names, which may repeat. Call one of these two, once. */
void desk_lock_named(struct desk *desk, const struct list *names);
void desk_lock(struct desk *desk, struct db_args ids);

/* NULL if no parcel on the desk has the name. */
static inline struct parcel *desk_find(const struct desk *desk, const char *name)
{
    return map_get(&desk->by_name, slice_of(name));
}

/* A parcel that is not on the desk until desk_add. The texts must last for the transaction. */
struct parcel *desk_draft(const struct desk *desk, const char *tenant, const char *carrier,
                          const char *number);
void desk_add(struct desk *desk, struct parcel *parcel);
void desk_add_name(struct desk *desk, struct parcel *parcel, const char *name);

/* Folds a parcel whose scans have their meanings. Returns whether that was a change, and if so
 * queues the event for it. */
bool desk_settle(struct desk *desk, struct parcel *parcel);

/* Queues the notices of a change, unless it is hidden or old, or is what the last ones said. */
void desk_notify(struct desk *desk, struct parcel *parcel);

/* How many notices desk_notify would queue for recipients who are not suppressed. */
int64_t desk_count_notices(const struct desk *desk, const struct parcel *parcel);

/* Cancels a subscriber's notice of this parcel, if one has not gone out. */
void desk_withdraw(struct desk *desk, const struct parcel *parcel,
                   const struct subscriber *subscriber);

/* Stores the parcels, and all that is queued. */
void desk_close(struct desk *desk);

#endif
