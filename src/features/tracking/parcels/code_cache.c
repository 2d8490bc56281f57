#include "features/tracking/parcels/store.h"

#include "features/tracking/carriers/store.h"

/* The cache has this for a carrier that does not exist. */
static const struct carrier no_carrier;

struct code_cache code_cache_in(struct txn *txn)
{
    return (struct code_cache){ txn, map_in(txn->arena), map_in(txn->arena), list_in(txn->arena) };
}

const struct carrier *code_cache_carrier(struct code_cache *cache, const char *tenant,
                                         const char *id)
{
    struct slice key = slice_of(carrier_key(cache->txn->arena, tenant, id));
    const struct carrier *carrier = map_get(&cache->carriers, key);

    if (carrier == NULL) {
        carrier = carrier_store_find(cache->txn, tenant, id);
        map_put(&cache->carriers, key, carrier == NULL ? &no_carrier : carrier);
    }
    return carrier == &no_carrier ? NULL : carrier;
}

const struct carrier *code_cache_require_carrier(struct code_cache *cache, const char *tenant,
                                                 const char *id, struct err *err)
{
    const struct carrier *carrier = code_cache_carrier(cache, tenant, id);

    if (carrier == NULL) {
        err_set(err, RC_NOT_FOUND, "there is no carrier %s; add it with PUT /v1/carriers/%s", id,
                id);
    }
    return carrier;
}

struct code_cache_entry *code_cache_entry(struct code_cache *cache, const char *tenant,
                                          const char *carrier, const char *code)
{
    struct arena *arena = cache->txn->arena;
    const char *key = code_key(arena, tenant, carrier, code);
    struct code_cache_entry *entry = map_get(&cache->entries, slice_of(key));

    if (entry == NULL) {
        entry = arena_zalloc(arena, sizeof *entry);
        entry->code =
            (struct code){ .key = key, .tenant = tenant, .carrier = carrier, .code = code };
        map_put(&cache->entries, slice_of(key), entry);
        list_append(&cache->unread, entry);
    }
    return entry;
}

static void fill(struct code_cache *cache, const struct list *entries, enum db_locking locking)
{
    struct list keys = list_in(cache->txn->arena);

    LIST_EACH (struct code_cache_entry, entry, entries)
        list_append(&keys, entry->code.key);

    struct map stored = code_store_fetch(cache->txn, &keys, locking);

    LIST_EACH (struct code_cache_entry, entry, entries) {
        const struct code *row = map_get(&stored, slice_of(entry->code.key));
        struct code *code = &entry->code;

        entry->is_stored = row != NULL;
        entry->is_locked = locking == DB_LOCK;
        if (row != NULL)
            *code = *row;

        /* A later release may ship a code that is stored as unmapped. */
        if (row == NULL || row->meaning.status == STATUS_NONE)
            code->meaning = meaning_of_status(preset_status(code->carrier, code->code));
    }
}

void code_cache_read(struct code_cache *cache)
{
    fill(cache, &cache->unread, DB_NO_LOCK);
    cache->unread = list_in(cache->txn->arena);
}

void code_cache_lock(struct code_cache *cache, const struct list *entries)
{
    fill(cache, entries, DB_LOCK);
}

struct code_cache_entry *code_cache_event_entry(struct code_cache *cache,
                                                const struct parcel *parcel,
                                                const struct parcel_event *event)
{
    const char *carrier = event->coded_by != NULL ? event->coded_by : parcel->carrier;

    return *event->code == '\0' ? NULL
                                : code_cache_entry(cache, parcel->tenant, carrier, event->code);
}

void parcel_interpret(struct code_cache *cache, struct parcel *parcel)
{
    LIST_EACH (struct parcel_event, event, &parcel->events) {
        const struct code_cache_entry *entry = code_cache_event_entry(cache, parcel, event);

        if (entry != NULL)
            parcel_event_set_meaning(event, entry->code.meaning);
    }
}

void parcels_read_event_logs(struct code_cache *cache, const struct list *parcels)
{
    LIST_EACH (struct parcel, parcel, parcels) {
        parcel->events = event_log_parse(cache->txn->arena, parcel->stored_event_log);
        LIST_EACH (struct parcel_event, event, &parcel->events)
            code_cache_event_entry(cache, parcel, event);
    }
    code_cache_read(cache);
    LIST_EACH (struct parcel, parcel, parcels)
        parcel_interpret(cache, parcel);
}
