#include "features/collectors/collectors.h"

#include <stdlib.h>

static const struct db_column state_columns[] = {
    DB_COLUMN(struct flush_state, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct flush_state, requested_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct flush_state, flush_id, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN_AS("holder", struct flush_state, lease.holder, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("held_until", struct flush_state, lease.held_until, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct flush_state, is_forced, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct flush_state, flushed_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct flush_state, failures, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct flush_state, error, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN_AS("members", struct flush_state, record_ids, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_column record_columns[] = {
    DB_COLUMN(struct record, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct record, received_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct record, size, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct record, owner, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct record, data, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table states =
    DB_TABLE("bida_collectors", struct flush_state, state_columns);
static const struct db_table table = DB_TABLE("bida_records", struct record, record_columns);

/* This table reads the same rows, without their owners and data. */
static const struct db_table table_without_data = { "bida_records", sizeof(struct record),
                                                    record_columns, 3 };

struct flush_state *flush_state_read(struct txn *txn, const struct collector *collector,
                                     enum db_locking locking)
{
    struct list only = list_of(txn->arena, collector->full_name);
    struct map found = locking == DB_LOCK
                           ? db_lock_named(txn->db, txn->arena, &states, &only)
                           : db_fetch_named(txn->db, txn->arena, &states, &only, DB_NO_LOCK);
    struct flush_state *state = map_get(&found, slice_of(collector->full_name));

    return state != NULL ? state : arena_zalloc(txn->arena, sizeof *state);
}

void flush_state_save(struct txn *txn, const struct flush_state *state)
{
    struct list only = list_of(txn->arena, state);

    db_write(txn->db, &states, DB_UPDATE, &only);
}

struct counts collector_counts(struct txn *txn, const struct collector *collector)
{
    return counters_read(txn, RECORD_COUNTS, collector->tenant, collector->name);
}

struct counts *collector_counts_change(struct txn *txn, const struct collector *collector)
{
    return counters_change(txn, RECORD_COUNTS, collector->tenant, collector->name);
}

uint64_t collector_wait_key(const struct collector *collector)
{
    return txn_wait_key("collector", collector->tenant, collector->name);
}

struct record *record_new(struct txn *txn, int64_t id, struct slice data)
{
    struct record *record = arena_alloc(txn->arena, sizeof *record);

    *record = (struct record){ .id = id, .data = data };
    return record;
}

void records_add(struct txn *txn, const struct collector *collector, const struct list *records)
{
    if (records->count == 0)
        return;

    int64_t before = collector_counts(txn, collector).of[RECORDS_BUFFERED];
    int64_t count = (int64_t)records->count;

    LIST_EACH (struct record, record, records) {
        record->owner = collector->full_name;
        record->received_at = txn->now_ms;
        record->size = (int64_t)record->data.size;
    }
    db_write(txn->db, &table, DB_INSERT, records);
    collector_counts_change(txn, collector)->of[RECORDS_BUFFERED] += count;

    /* The first record starts the wait of `flush.age`. If two nodes fill a group together and
     * neither notices, the flusher still sees it soon, as its waits on a shared store are short. */
    if (before == 0 || before + count >= collector->rows)
        txn_signal(txn, collector_wait_key(collector), 0);
}

struct list records_oldest(struct txn *txn, const struct collector *collector, size_t limit)
{
    return db_select(
        txn->db, txn->arena, &table_without_data,
        DB_BY_INDEX("bida_records_by_owner") "WHERE owner = ? ORDER BY {last_id} LIMIT ?",
        DB_ARGS(db_text(collector->full_name), db_int((int64_t)limit)));
}

static int by_id(const void *a, const void *b)
{
    const struct record *left = *(void *const *)a;
    const struct record *right = *(void *const *)b;

    return (left->id > right->id) - (left->id < right->id);
}

struct list records_fetch(struct txn *txn, struct arena *arena, struct db_args ids)
{
    struct list records = db_fetch(txn->db, arena, &table, ids, DB_NO_LOCK);

    qsort(list_slots(&records), records.count, sizeof(void *), by_id);
    return records;
}

void records_delete(struct txn *txn, const struct collector *collector, const struct list *records)
{
    db_write(txn->db, &table, DB_DELETE, records);
    collector_counts_change(txn, collector)->of[RECORDS_BUFFERED] -= (int64_t)records->count;
}
