#include "tracking/erasure.h"

#include "tracking/parcel_store.h"
#include "tracking/subscribers.h"

int64_t erasure_run(struct txn *txn, const char *tenant, const char *recipient, size_t limit)
{
    struct db_args ids = parcel_store_notifying(txn, tenant, recipient, limit);
    struct list parcels = parcel_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct parcel, parcel, &parcels) {
        struct list all = subscribers_parse(txn->arena, parcel->subscribers);
        struct list others = list_in(txn->arena);

        LIST_EACH (struct subscriber, subscriber, &all) {
            if (strcmp(subscriber->recipient, recipient) != 0)
                list_append(&others, subscriber);
        }
        parcel->subscribers = subscribers_write(&others);
    }
    parcel_store_save(txn, &parcels);
    return (int64_t)parcels.count;
}
