#include "base/json/write.h"
#include "core/engine/counters.h"
#include "features/tracking/carriers/store.h"
#include "features/tracking/updates/updates.h"

static struct alert_cause cause_of(const struct code *code)
{
    return (struct alert_cause){ code->tenant, "unmapped_code", code->key };
}

static struct counts *counts_of(struct txn *txn, const struct code *code)
{
    return counters_change(txn, TRACKING_COUNTS, code->tenant, code->carrier);
}

void unmapped_open(struct parcel_update *update, const struct list *entries)
{
    LIST_EACH (struct code_cache_entry, entry, entries) {
        if (entry->code.meaning.status == STATUS_NONE && !entry->is_locked) {
            entry->is_locked = true;
            list_append(&update->unmapped, entry);
        }
    }
    if (update->unmapped.count == 0)
        return;

    /* One may have been mapped while this waited for its lock. */
    code_cache_lock(&update->cache, &update->unmapped);
    LIST_EACH (struct parcel, parcel, &update->parcels)
        parcel_interpret(&update->cache, parcel);
}

static const char *sample_of(struct arena *arena, const struct parcel *parcel,
                             const struct parcel_event *event)
{
    struct buf sample = buf_in(arena);

    json_begin_object(&sample, NULL);
    json_put_text(&sample, "carrier", parcel->carrier);
    json_put_text(&sample, "number", parcel->number);
    json_put_text(&sample, "location", *event->location == '\0' ? NULL : event->location);
    json_put_text(&sample, "description", *event->description == '\0' ? NULL : event->description);
    json_end_object(&sample);
    return buf_text(&sample);
}

void unmapped_count(struct txn *txn, struct code_cache_entry *entry, const struct parcel *parcel,
                    const struct parcel_event *event)
{
    struct code *code = &entry->code;

    REQUIRE(entry->is_locked);
    if (code->count++ == 0) {
        code->first_seen_at = txn->now_ms;
        code->lowest_parcel_id = parcel->id;
    }
    code->last_seen_at = txn->now_ms;
    code->lowest_parcel_id = min_i64(code->lowest_parcel_id, parcel->id);
    code->sample = sample_of(txn->arena, parcel, event);
    counts_of(txn, code)->of[COUNT_UNMAPPED]++;
    counts_of(txn, code)->of[COUNT_EVER_UNMAPPED]++;
}

static void raise_alert(const struct parcel_update *update, const struct code *code)
{
    struct arena *arena = update->txn->arena;
    struct alert_draft draft = {
        .cause = cause_of(code),
        .subject = arena_printf(arena, "%s/%s", code->carrier, code->code),
        .detail = arena_printf(arena,
                               "%s has sent the code \"%s\", which is not mapped, so its parcels "
                               "keep their status; to see it: bida parcel codes",
                               code->carrier, code->code),
        .is_minor = true,
    };

    alerts_raise(update->tracking->alerts, update->txn, draft);
}

/* `taken` has each carrier's count of codes. Past the limit an event is kept, but its code is not
 * listed: a sender that puts a serial number in the field must not fill the store. */
static bool has_room(struct txn *txn, struct map *taken, const struct code *code)
{
    struct slice key = slice_of(carrier_key(txn->arena, code->tenant, code->carrier));
    int64_t *count = map_get(taken, key);

    if (count == NULL) {
        count = arena_alloc(txn->arena, sizeof *count);
        *count = code_store_count(txn, code->tenant, code->carrier);
        map_put(taken, key, count);
    }
    return (*count)++ < CARRIER_MAX_CODES;
}

void unmapped_close(const struct parcel_update *update)
{
    struct txn *txn = update->txn;
    struct map taken = map_in(txn->arena);
    struct list added = list_in(txn->arena);
    struct list counted = list_in(txn->arena);

    LIST_EACH (struct code_cache_entry, entry, &update->unmapped) {
        if (entry->code.last_seen_at != txn->now_ms)
            continue;
        if (entry->is_stored)
            list_append(&counted, &entry->code);
        else if (has_room(txn, &taken, &entry->code))
            list_append(&added, &entry->code);
        else
            counts_of(txn, &entry->code)->of[COUNT_UNMAPPED] -= entry->code.count;
    }

    /* If another node inserts one of these first, the transaction runs again. */
    code_store_write(txn, DB_INSERT, &added);
    code_store_write(txn, DB_UPDATE, &counted);
    LIST_EACH (struct code, code, &added)
        raise_alert(update, code);
}

void unmapped_forget(struct txn *txn, struct code *code)
{
    if (code->count == 0)
        return;
    counts_of(txn, code)->of[COUNT_UNMAPPED] -= code->count;
    alerts_resolve(txn, cause_of(code));
    *code = (struct code){
        .key = code->key,
        .tenant = code->tenant,
        .carrier = code->carrier,
        .code = code->code,
    };
}
