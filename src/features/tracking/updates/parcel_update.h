/* parcel_update.h - the parcels that one step of a transaction works on: it locks them, makes those
 * that are new, and stores each change together with its notices. Engine threads only. */
#ifndef TRACKING_UPDATES_PARCEL_UPDATE_H
#define TRACKING_UPDATES_PARCEL_UPDATE_H

#include "features/tracking/parcels/code_cache.h"
#include "features/tracking/parcels/subscribers.h"
#include "features/tracking/tracking.h"

struct parcel_update {
    const struct tracking *tracking;
    struct txn *txn;
    struct code_cache code_cache;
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
void parcel_update_lock_named(struct parcel_update *parcel_update, const struct list *names);

/* NULL if no parcel on the desk has the name. */
static inline struct parcel *parcel_update_find(const struct parcel_update *parcel_update,
                                                const char *name)
{
    return map_get(&parcel_update->by_name, slice_of(name));
}

/* A parcel that is not on the desk until parcel_update_add. The texts must last for the
 * transaction. */
struct parcel *parcel_update_draft(const struct parcel_update *parcel_update, const char *tenant,
                                   const char *carrier, const char *number);
void parcel_update_add(struct parcel_update *parcel_update, struct parcel *parcel);
void parcel_update_add_name(struct parcel_update *parcel_update, struct parcel *parcel,
                            const char *name);

/* Folds a parcel whose scans have their meanings. Returns whether that was a change, and if so
 * queues the event for it. */
bool parcel_update_settle(struct parcel_update *parcel_update, struct parcel *parcel);

/* Queues the notices of a change, unless it is hidden or old, or is what the last ones said. */
void parcel_update_notify(struct parcel_update *parcel_update, struct parcel *parcel);

/* How many notices parcel_update_notify would queue for recipients who are not suppressed. */
int64_t parcel_update_count_notices(const struct parcel_update *parcel_update,
                                    const struct parcel *parcel);

/* Cancels a subscriber's notice of this parcel, if one has not gone out. */
void parcel_update_withdraw(struct parcel_update *parcel_update, const struct parcel *parcel,
                            const struct subscriber *subscriber);

/* Stores the parcels, and all that is queued. */
void parcel_update_close(struct parcel_update *parcel_update);

#endif
