#include "features/tracking/parcels/code_cache.h"

#include "features/tracking/carriers/store.h"

/* Stands in the map for a carrier that does not exist. */
static const struct carrier no_carrier;

struct atlas atlas_in(struct txn *txn)
{
    return (struct atlas){ txn, map_in(txn->arena), map_in(txn->arena), list_in(txn->arena) };
}

const struct carrier *atlas_carrier(struct atlas *atlas, const char *tenant, const char *id)
{
    struct slice key = slice_of(carrier_key(atlas->txn->arena, tenant, id));
    const struct carrier *carrier = map_get(&atlas->carriers, key);

    if (carrier == NULL) {
        carrier = carrier_store_find(atlas->txn, tenant, id);
        map_put(&atlas->carriers, key, carrier == NULL ? &no_carrier : carrier);
    }
    return carrier == &no_carrier ? NULL : carrier;
}

const struct carrier *atlas_require_carrier(struct atlas *atlas, const char *tenant, const char *id,
                                            struct err *err)
{
    const struct carrier *carrier = atlas_carrier(atlas, tenant, id);

    if (carrier == NULL) {
        err_set(err, RC_NOT_FOUND, "there is no carrier %s; add it with PUT /v1/carriers/%s", id,
                id);
    }
    return carrier;
}

struct atlas_entry *atlas_entry(struct atlas *atlas, const char *tenant, const char *carrier,
                                const char *code)
{
    struct arena *arena = atlas->txn->arena;
    const char *key = code_key(arena, tenant, carrier, code);
    struct atlas_entry *entry = map_get(&atlas->entries, slice_of(key));

    if (entry == NULL) {
        entry = arena_zalloc(arena, sizeof *entry);
        entry->code =
            (struct code){ .key = key, .tenant = tenant, .carrier = carrier, .code = code };
        map_put(&atlas->entries, slice_of(key), entry);
        list_append(&atlas->unread, entry);
    }
    return entry;
}

static void fill(struct atlas *atlas, const struct list *entries, enum db_locking locking)
{
    struct list keys = list_in(atlas->txn->arena);

    LIST_EACH (struct atlas_entry, entry, entries)
        list_append(&keys, entry->code.key);

    struct map stored = code_store_fetch(atlas->txn, &keys, locking);

    LIST_EACH (struct atlas_entry, entry, entries) {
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

void atlas_read(struct atlas *atlas)
{
    fill(atlas, &atlas->unread, DB_NO_LOCK);
    atlas->unread = list_in(atlas->txn->arena);
}

void atlas_lock(struct atlas *atlas, const struct list *entries)
{
    fill(atlas, entries, DB_LOCK);
}

struct atlas_entry *atlas_entry_of_scan(struct atlas *atlas, const struct parcel *parcel,
                                        const struct scan *scan)
{
    const char *carrier = scan->coded_by != NULL ? scan->coded_by : parcel->carrier;

    return *scan->code == '\0' ? NULL : atlas_entry(atlas, parcel->tenant, carrier, scan->code);
}

void parcel_interpret(struct atlas *atlas, struct parcel *parcel)
{
    LIST_EACH (struct scan, scan, &parcel->trail) {
        const struct atlas_entry *entry = atlas_entry_of_scan(atlas, parcel, scan);

        if (entry != NULL)
            scan_set_meaning(scan, entry->code.meaning);
    }
}

void parcels_read_trails(struct atlas *atlas, const struct list *parcels)
{
    LIST_EACH (struct parcel, parcel, parcels) {
        parcel->trail = trail_parse(atlas->txn->arena, parcel->stored_trail);
        LIST_EACH (struct scan, scan, &parcel->trail)
            atlas_entry_of_scan(atlas, parcel, scan);
    }
    atlas_read(atlas);
    LIST_EACH (struct parcel, parcel, parcels)
        parcel_interpret(atlas, parcel);
}
