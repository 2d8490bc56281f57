#include "features/tracking/parcels/code_cache.h"

#include "features/tracking/carriers/store.h"

/* Stands in the map for a carrier that does not exist. */
static const struct carrier no_carrier;

struct code_cache code_cache_in(struct txn *txn)
{
    return (struct code_cache){ txn, map_in(txn->arena), map_in(txn->arena), list_in(txn->arena) };
}

const struct carrier *code_cache_carrier(struct code_cache *code_cache, const char *tenant,
                                         const char *id)
{
    struct slice key = slice_of(carrier_key(code_cache->txn->arena, tenant, id));
    const struct carrier *carrier = map_get(&code_cache->carriers, key);

    if (carrier == NULL) {
        carrier = carrier_store_find(code_cache->txn, tenant, id);
        map_put(&code_cache->carriers, key, carrier == NULL ? &no_carrier : carrier);
    }
    return carrier == &no_carrier ? NULL : carrier;
}

const struct carrier *code_cache_require_carrier(struct code_cache *code_cache, const char *tenant,
                                                 const char *id, struct err *err)
{
    const struct carrier *carrier = code_cache_carrier(code_cache, tenant, id);

    if (carrier == NULL) {
        err_set(err, RC_NOT_FOUND, "there is no carrier %s; add it with PUT /v1/carriers/%s", id,
                id);
    }
    return carrier;
}

struct code_cache_entry *code_cache_entry(struct code_cache *code_cache, const char *tenant,
                                          const char *carrier, const char *code)
{
    struct arena *arena = code_cache->txn->arena;
    const char *key = code_key(arena, tenant, carrier, code);
    struct code_cache_entry *entry = map_get(&code_cache->entries, slice_of(key));

    if (entry == NULL) {
        entry = arena_zalloc(arena, sizeof *entry);
        entry->code =
            (struct code){ .key = key, .tenant = tenant, .carrier = carrier, .code = code };
        map_put(&code_cache->entries, slice_of(key), entry);
        list_append(&code_cache->unread, entry);
    }
    return entry;
}

static void fill(struct code_cache *code_cache, const struct list *entries, enum db_locking locking)
{
    struct list keys = list_in(code_cache->txn->arena);

    LIST_EACH (struct code_cache_entry, entry, entries)
        list_append(&keys, entry->code.key);

    struct map stored = code_store_fetch(code_cache->txn, &keys, locking);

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

void code_cache_read(struct code_cache *code_cache)
{
    fill(code_cache, &code_cache->unread, DB_NO_LOCK);
    code_cache->unread = list_in(code_cache->txn->arena);
}

void code_cache_lock(struct code_cache *code_cache, const struct list *entries)
{
    fill(code_cache, entries, DB_LOCK);
}

struct code_cache_entry *code_cache_entry_of_parcel_event(struct code_cache *code_cache,
                                                          const struct parcel *parcel,
                                                          const struct parcel_event *parcel_event)
{
    const char *carrier = parcel_event->coded_by != NULL ? parcel_event->coded_by : parcel->carrier;

    return *parcel_event->code == '\0'
               ? NULL
               : code_cache_entry(code_cache, parcel->tenant, carrier, parcel_event->code);
}

void parcel_interpret(struct code_cache *code_cache, struct parcel *parcel)
{
    LIST_EACH (struct parcel_event, parcel_event, &parcel->trail) {
        const struct code_cache_entry *entry =
            code_cache_entry_of_parcel_event(code_cache, parcel, parcel_event);

        if (entry != NULL)
            parcel_event_set_meaning(parcel_event, entry->code.meaning);
    }
}

void parcels_read_event_logs(struct code_cache *code_cache, const struct list *parcels)
{
    LIST_EACH (struct parcel, parcel, parcels) {
        parcel->trail = event_log_parse(code_cache->txn->arena, parcel->stored_event_log);
        LIST_EACH (struct parcel_event, parcel_event, &parcel->trail)
            code_cache_entry_of_parcel_event(code_cache, parcel, parcel_event);
    }
    code_cache_read(code_cache);
    LIST_EACH (struct parcel, parcel, parcels)
        parcel_interpret(code_cache, parcel);
}
