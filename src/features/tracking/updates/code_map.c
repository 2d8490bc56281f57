#include <stdlib.h>

#include "features/tracking/carriers/store.h"
#include "features/tracking/updates/updates.h"

#define EVERY_PARCEL 1
#define NO_PARCEL INT64_MAX

struct editing {
    struct txn *txn;
    struct map_edit *edit;
    struct list inserted;
    struct list updated;
    struct list deleted;
    int64_t recompute_from_id;
};

static int by_key(const void *a, const void *b)
{
    const struct code *left = *(void *const *)a;
    const struct code *right = *(void *const *)b;

    return strcmp(left->key, right->key);
}

struct list code_map_list(struct txn *txn, const char *tenant, const char *carrier)
{
    struct list stored = code_store_of_carrier(txn, tenant, carrier);
    struct list presets = preset_codes(txn->arena, carrier);
    struct list codes = list_in(txn->arena);
    struct map own = map_in(txn->arena);

    LIST_EACH (struct code, code, &stored) {
        if (code->meaning.status != STATUS_NONE) {
            map_put(&own, slice_of(code->key), code);
            list_append(&codes, code);
        }
    }
    LIST_EACH (struct code, preset, &presets) {
        preset->key = code_key(txn->arena, tenant, carrier, preset->code);
        preset->carrier = carrier;
        if (map_get(&own, slice_of(preset->key)) == NULL)
            list_append(&codes, preset);
    }
    qsort(list_slots(&codes), codes.count, sizeof(void *), by_key);
    return codes;
}

int64_t code_lowest_parcel(const struct code *code)
{
    if (code->meaning.status != STATUS_NONE)
        return EVERY_PARCEL;
    return code->count > 0 ? code->lowest_parcel_id : NO_PARCEL;
}

static struct meaning merge(const struct map_edit *edit, const struct meaning *old,
                            struct meaning given)
{
    if (edit->keeps_visibility && status_is_visible(old->status))
        given.is_visible = given.is_visible && old->is_visible;
    if (edit->keeps_name && given.status == old->status)
        given.name = old->name;
    if (edit->keeps_rank && given.status == old->status)
        given.rank = old->rank;
    return given;
}

static void apply(struct editing *editing, struct code_cache_entry *entry, struct meaning meaning)
{
    struct code *code = &entry->code;
    struct meaning shipped = meaning_of_status(preset_status(code->carrier, code->code));

    meaning =
        meaning.status == STATUS_NONE ? shipped : merge(editing->edit, &code->meaning, meaning);
    if (meaning_equal(&meaning, &code->meaning))
        return;

    editing->edit->added += code->meaning.status == STATUS_NONE ? 1 : 0;
    editing->edit->changed += code->meaning.status == STATUS_NONE ? 0 : 1;
    editing->recompute_from_id = min_i64(editing->recompute_from_id, code_lowest_parcel(code));
    unmapped_forget(editing->txn, code);
    code->meaning = meaning;

    /* An entry that only repeats the preset would keep a later release from correcting it. */
    if (meaning_equal(&meaning, &shipped))
        list_append(&editing->deleted, code);
    else
        list_append(entry->is_stored ? &editing->updated : &editing->inserted, code);
}

static enum rc check_room(struct txn *txn, const struct map_edit *edit, const struct list *entries,
                          struct err *err)
{
    int64_t count = 0;

    LIST_EACH (struct code_cache_entry, entry, entries)
        count += entry->is_stored ? 0 : 1;
    if (count == 0 ||
        count + code_store_count(txn, edit->tenant, edit->carrier) <= 2 * CARRIER_MAX_CODES)
        return RC_OK;
    return err_coded(err, RC_CONFLICT, "too_many_codes",
                     "the carrier would have more than %d codes, counting the unmapped ones",
                     2 * CARRIER_MAX_CODES);
}

enum rc code_map_edit(const struct tracking *tracking, struct txn *txn, struct map_edit *edit,
                      struct err *err)
{
    struct arena *arena = txn->arena;
    struct editing editing = {
        txn, edit, list_in(arena), list_in(arena), list_in(arena), NO_PARCEL
    };
    struct recompute *recompute = recompute_lock(txn, edit->tenant);
    struct code_cache cache = code_cache_in(txn);
    struct list entries = list_in(arena);

    if (code_cache_require_carrier(&cache, edit->tenant, edit->carrier, err) == NULL)
        return err->rc;
    LIST_EACH (struct code, code, &edit->codes)
        list_append(&entries, code_cache_entry(&cache, edit->tenant, edit->carrier, code->code));
    code_cache_lock(&cache, &entries);
    if (check_room(txn, edit, &entries, err) != RC_OK)
        return err->rc;

    for (size_t i = 0; i < entries.count; i++) {
        const struct code *asked = list_at(&edit->codes, i);

        apply(&editing, entries.items[i], asked->meaning);
    }
    code_store_write(txn, DB_DELETE, &editing.deleted);
    code_store_write(txn, DB_INSERT, &editing.inserted);
    code_store_write(txn, DB_UPDATE, &editing.updated);
    if (editing.recompute_from_id != NO_PARCEL)
        recompute_from(tracking, txn, recompute, editing.recompute_from_id);
    return RC_OK;
}
