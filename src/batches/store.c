#include <stdlib.h>

#include "batches/batches.h"
#include "core/api/search.h"
#include "core/engine/counters.h"

#define BATCH_COLUMN(member, field, role) DB_COLUMN(struct batch, member, field, role)

/* A changing column whose name differs from that of its member. */
#define NAMED_COLUMN(name, member, field) \
    DB_COLUMN_AS(name, struct batch, member, field, COLUMN_CHANGING)

static const struct db_column columns[] = {
    BATCH_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    BATCH_COLUMN(tenant, FIELD_TEXT, COLUMN_FIXED),
    BATCH_COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    BATCH_COLUMN(idempotency_key, FIELD_TEXT, COLUMN_FIXED),
    BATCH_COLUMN(queue, FIELD_TEXT, COLUMN_CHANGING),
    DB_ENUM(struct batch, content, BATCH_CONTENT_COUNT, COLUMN_CHANGING),
    BATCH_COLUMN(allows_failures, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN_AS("was_told_of_failures", struct batch, has_failure_option, FIELD_BOOL,
                 COLUMN_FIXED),
    BATCH_COLUMN(is_sealed, FIELD_BOOL, COLUMN_CHANGING),
    BATCH_COLUMN(is_paused, FIELD_BOOL, COLUMN_CHANGING),
    DB_ENUM(struct batch, state, BATCH_STATE_COUNT, COLUMN_CHANGING),
    NAMED_COLUMN("pending", counts.of[MEMBER_PENDING], FIELD_INT64),
    NAMED_COLUMN("succeeded", counts.of[MEMBER_SUCCEEDED], FIELD_INT64),
    NAMED_COLUMN("failed", counts.of[MEMBER_FAILED], FIELD_INT64),
    NAMED_COLUMN("skipped", counts.of[MEMBER_SKIPPED], FIELD_INT64),
    NAMED_COLUMN("members", counts.stored, FIELD_INT64),
    NAMED_COLUMN("kept", counts.kept, FIELD_INT64),
    NAMED_COLUMN("steps", step_count, FIELD_INT64),
    NAMED_COLUMN("links", link_count, FIELD_INT64),
    NAMED_COLUMN("held", counts.held, FIELD_INT64),
    NAMED_COLUMN("in_doubt", counts.unknown, FIELD_INT64),
    NAMED_COLUMN("suppressed", counts.suppressed, FIELD_INT64),
    BATCH_COLUMN(retryable, FIELD_TEXT, COLUMN_CHANGING),
    BATCH_COLUMN(round, FIELD_INT64, COLUMN_CHANGING),
    BATCH_COLUMN(has_failure, FIELD_BOOL, COLUMN_CHANGING),
    BATCH_COLUMN(has_caught, FIELD_BOOL, COLUMN_CHANGING),
    BATCH_COLUMN(cancelled_by, FIELD_TEXT, COLUMN_CHANGING),
    DB_ENUM_AS("sweep_kind", struct batch, walk.kind, WALK_KIND_COUNT, COLUMN_CHANGING),
    NAMED_COLUMN("sweep_actor", walk.actor, FIELD_TEXT),
    NAMED_COLUMN("sweep_started_at", walk.started_at, FIELD_INT64),
    DB_ENUM_AS("sweep_class", struct batch, walk.scope.class, CLASS_COUNT, COLUMN_CHANGING),
    NAMED_COLUMN("sweep_error", walk.scope.error, FIELD_TEXT),
    NAMED_COLUMN("sweep_run_at", walk.scope.run_at, FIELD_INT64),
    DB_ENUM_AS("sweep_standing", struct batch, walk.status, MEMBER_STATUS_COUNT, COLUMN_CHANGING),
    NAMED_COLUMN("sweep_after_id", walk.after_id, FIELD_INT64),
    BATCH_COLUMN(created_at, FIELD_INT64, COLUMN_FIXED),
    BATCH_COLUMN(finished_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    NAMED_COLUMN("spent_at", prunable_since, FIELD_INT64_OR_NULL),
    BATCH_COLUMN(actions, FIELD_TEXT, COLUMN_CHANGING),
};

#define RESERVED_ID(name, event) \
    DB_COLUMN_AS(name, struct callbacks, job_ids[event], FIELD_INT64_OR_NULL, COLUMN_CHANGING)

static const struct db_column callback_columns[] = {
    DB_COLUMN(struct callbacks, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN_AS("catch_queue", struct callbacks, queues[ON_CATCH], FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("then_queue", struct callbacks, queues[ON_THEN], FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("finally_queue", struct callbacks, queues[ON_FINALLY], FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("catch_payload", struct callbacks, payloads[ON_CATCH], FIELD_BYTES, COLUMN_FIXED),
    DB_COLUMN_AS("then_payload", struct callbacks, payloads[ON_THEN], FIELD_BYTES, COLUMN_FIXED),
    DB_COLUMN_AS("finally_payload", struct callbacks, payloads[ON_FINALLY], FIELD_BYTES,
                 COLUMN_FIXED),
    DB_COLUMN(struct callbacks, batch_payload, FIELD_BYTES, COLUMN_FIXED),
    RESERVED_ID("catch_id", ON_CATCH),
    RESERVED_ID("then_id", ON_THEN),
    RESERVED_ID("finally_id", ON_FINALLY),
};

static const struct db_table table = DB_TABLE("bida_batches", struct batch, columns);
static const struct db_table callbacks_table =
    DB_TABLE("bida_callbacks", struct callbacks, callback_columns);

static void remember_original(struct arena *arena, struct batch *batch)
{
    batch->original = memcpy(arena_alloc(arena, sizeof *batch), batch, sizeof *batch);
}

static struct list unpack(struct list batches)
{
    LIST_EACH (struct batch, batch, &batches) {
        char *numbers = (char *)batch->retryable;

        for (size_t i = 0; i < CLASS_COUNT; i++)
            batch->counts.retryable[i] = strtoll(numbers, &numbers, 10);
        remember_original(batches.arena, batch);
    }
    return batches;
}

static void pack(struct arena *arena, struct batch *batch)
{
    struct buf numbers = buf_in(arena);

    for (size_t i = 0; i < CLASS_COUNT; i++)
        buf_printf(&numbers, "%" PRId64 " ", batch->counts.retryable[i]);
    batch->retryable = buf_text(&numbers);
    batch->prunable_since = batch->counts.stored == batch->counts.kept ? batch->finished_at : 0;
}

struct list batch_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking)
{
    return unpack(db_fetch(txn->db, txn->arena, &table, ids, locking));
}

struct batch *batch_store_find(struct txn *txn, const char *tenant, int64_t id,
                               enum db_locking locking)
{
    struct batch *batch = list_first(batch_store_fetch(txn, DB_ARGS(db_int(id)), locking));

    return batch != NULL && strcmp(batch->tenant, tenant) == 0 ? batch : NULL;
}

static void count(struct txn *txn, const struct batch *batch, int64_t change)
{
    counters_change(txn, BATCH_COUNTS, batch->tenant, "")->of[batch->state] += change;
}

void batch_store_save(struct txn *txn, struct batch *batch)
{
    struct list rows = list_of(txn->arena, batch);

    pack(txn->arena, batch);
    if (batch->original == NULL) {
        db_write(txn->db, &table, DB_INSERT, &rows);
    } else {
        struct list originals = list_of(txn->arena, batch->original);

        db_update_changes(txn->db, &table, &rows, &originals);
        count(txn, batch->original, -1);
    }
    count(txn, batch, 1);
    remember_original(txn->arena, batch);
}

void batch_store_collect(struct txn *txn, struct page *page, const struct batch_filter *filter)
{
    struct search search = search_in(txn, table.name);
    struct db_value tenant = db_text(filter->tenant);
    struct search_index *index =
        filter->name == NULL ? search_add_index(&search, DB_BY_INDEX("bida_batches_by_state"),
                                                "tenant = ? AND state = ?")
                             : search_add_index(&search, DB_BY_INDEX("bida_batches_by_name"),
                                                "tenant = ? AND name = ? AND state = ?");

    for (enum batch_state state = BATCH_OPEN; state < BATCH_STATE_COUNT; state++) {
        if (filter->state != BATCH_ANY_STATE && filter->state != state)
            continue;
        if (filter->name == NULL)
            search_add_range(index, DB_ARGS(tenant, db_int(state)));
        else
            search_add_range(index, DB_ARGS(tenant, db_text(filter->name), db_int(state)));
    }
    search_collect(&search, page);
}

struct list batch_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    const char *clauses = DB_BY_INDEX("bida_batches_spent") //
        "WHERE spent_at <= ? ORDER BY spent_at LIMIT ? {lock_free}";

    return unpack(db_select(txn->db, txn->arena, &table, clauses,
                            DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit))));
}

void batch_store_delete(struct txn *txn, const struct list *batches)
{
    struct list rows = list_in(txn->arena);

    LIST_EACH (struct batch, batch, batches) {
        struct callbacks *callbacks = arena_zalloc(txn->arena, sizeof *callbacks);

        count(txn, batch, -1);
        callbacks->id = batch->id;
        list_append(&rows, callbacks);
    }
    db_write(txn->db, &callbacks_table, DB_DELETE, &rows);
    db_write(txn->db, &table, DB_DELETE, batches);
}

void callback_store_insert(struct txn *txn, int64_t batch_id, struct callbacks callbacks)
{
    struct list rows = list_of(txn->arena, &callbacks);

    callbacks.id = batch_id;
    for (enum callback_event event = 0; event < CALLBACK_COUNT; event++)
        callbacks.job_ids[event] = callbacks.queues[event] == NULL ? 0 : txn_new_id(txn);
    if (callbacks.queues[ON_CATCH] != NULL || callbacks.queues[ON_THEN] != NULL ||
        callbacks.queues[ON_FINALLY] != NULL || callbacks.batch_payload.data != NULL)
        db_write(txn->db, &callbacks_table, DB_INSERT, &rows);
}

void callback_store_update(struct txn *txn, const struct callbacks *callbacks)
{
    struct list rows = list_of(txn->arena, callbacks);

    db_write(txn->db, &callbacks_table, DB_UPDATE, &rows);
}

struct callbacks *callback_store_find(struct txn *txn, int64_t batch_id)
{
    return list_first(
        db_fetch(txn->db, txn->arena, &callbacks_table, DB_ARGS(db_int(batch_id)), DB_NO_LOCK));
}
