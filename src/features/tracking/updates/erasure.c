/* Removes a recipient who is being erased from the subscribers of parcels. */
#include "core/jobs/maintenance.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/tracking.h"

static int64_t unsubscribe(struct txn *txn, const char *tenant, const char *recipient)
{
    struct db_args ids = parcel_store_notifying(txn, tenant, recipient, INT64_MAX, PRUNE_SLICE);
    struct list parcels = parcel_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct parcel, parcel, &parcels) {
        struct list all = subscribers_parse(txn->arena, parcel->subscribers);
        struct list others = subscribers_without(&all, recipient);

        parcel->subscribers = subscribers_write(&others);
    }
    parcel_store_save(txn, &parcels);
    return (int64_t)parcels.count;
}

static bool erase(void *self, struct txn *txn, const struct person *person,
                  struct erasure_cursor *cursor)
{
    int64_t before = cursor->erased;

    (void)self;
    LIST_EACH (const char, spelling, &person->spellings)
        cursor->erased += unsubscribe(txn, person->tenant, spelling);
    return cursor->erased > before;
}

const struct eraser parcel_erasers[] = { { "parcels", NULL, erase }, { 0 } };
