#include "features/collectors/collectors.h"

#include <stdlib.h>

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/store/queue_store.h"

/* With a backlog, several full groups share one transaction in the sink, up to these limits. */
#define BACKLOG_FLUSH_ROWS 5000
#define FLUSH_MAX_BYTES (2 * MIB)

/* The lease only spares two nodes the same work. A flush that outlasts it is still written once. */
#define LEASE_MS (10 * SECOND_MS)

/* A database that has closed an idle connection is not worth an alert. */
#define FAILURES_BEFORE_ALERT 3

static struct alert_cause sink_alert_cause(const struct collector *collector)
{
    return (struct alert_cause){ collector->tenant, "sink_failing", collector->name };
}

static void fail_flush(const struct collectors *collectors, struct txn *txn,
                       const struct flush_step *step, struct flush_state *state)
{
    const struct collector *collector = step->collector;
    const char *error = mask_contacts(txn->arena, step->error);
    struct alert_draft draft = {
        .cause = sink_alert_cause(collector),
        .subject = collector->name,
        .detail = arena_printf(
            txn->arena, "the collector %s cannot write to its sink, and keeps its records: %s",
            collector->name, error),
    };

    if (!text_is(state->error, error))
        txn_log(txn, LOG_WARN, "flush will be retried collector=%s error=%s", collector->name,
                log_quote(txn->arena, error));
    if (++state->failures == FAILURES_BEFORE_ALERT)
        alerts_raise(collectors->alerts, txn, draft);
    state->error = error;
    state->lease.held_until = 0; /* another node may have a way to the sink */
}

static void finish_flush(const struct collectors *collectors, struct txn *txn,
                         const struct collector *collector, const struct list *records,
                         struct flush_state *state)
{
    struct list rejects = list_in(txn->arena);

    LIST_EACH (struct record, record, records) {
        if (record->error != NULL)
            list_append(&rejects, reject_new(txn, record->data, record->error));
    }
    rejects_add(collectors->alerts, txn, rejects_of_collector(collector), &rejects);
    records_delete(txn, collector, records);
    collector_counts_change(txn, collector)->of[RECORDS_WRITTEN] +=
        (int64_t)(records->count - rejects.count);

    if (state->failures > 0)
        alerts_resolve(txn, sink_alert_cause(collector));
    *state = (struct flush_state){ .name = state->name,
                                   .requested_at = state->requested_at,
                                   .flushed_at = txn->now_ms };
}

/* Returns how many records are due. If none is, `*wait_ms` says when to check again. */
static int64_t count_due(struct txn *txn, const struct collector *collector,
                         const struct flush_state *state, int64_t *wait_ms)
{
    int64_t buffered = collector_counts(txn, collector).of[RECORDS_BUFFERED];
    int64_t most = max_i64(BACKLOG_FLUSH_ROWS, collector->rows);

    if (buffered >= collector->rows)
        return min_i64(buffered, most) / collector->rows * collector->rows;

    const struct record *oldest = list_first(records_oldest(txn, collector, 1));

    *wait_ms = oldest == NULL ? UNLIMITED : oldest->received_at + collector->age_ms - txn->now_ms;
    return oldest != NULL && (*wait_ms <= 0 || oldest->received_at <= state->requested_at)
               ? collector->rows
               : 0;
}

static struct db_args choose_records(struct txn *txn, const struct collector *collector,
                                     int64_t count)
{
    struct list oldest = records_oldest(txn, collector, (size_t)count);
    struct db_args ids = db_args_in(txn->arena, oldest.count);
    size_t rows = (size_t)collector->rows;
    size_t bytes = 0;

    LIST_EACH (struct record, record, &oldest) {
        if (bytes < FLUSH_MAX_BYTES)
            db_args_add(&ids, db_int(record->id));
        bytes += (size_t)record->size;
    }
    if (ids.count < oldest.count && ids.count > rows)
        ids.count -= ids.count % rows;
    return ids;
}

/* A queue is in the same store, so its jobs and the flush are one commit. */
static void flush_to_queue(const struct collectors *collectors, struct txn *txn,
                           const struct collector *collector, struct db_args ids,
                           struct flush_state *state)
{
    struct list records = records_fetch(txn, txn->arena, ids);
    struct list jobs = list_in(txn->arena);
    struct job model = { .tenant = collector->tenant,
                         .queue = collector->sink.queue,
                         .priority = JOB_DEFAULT_PRIORITY };

    if (queue_store_find(txn, model.tenant, model.queue, DB_NO_LOCK) == NULL)
        queue_store_add(txn, model.tenant, model.queue);

    for (size_t first = 0; first < records.count; first += (size_t)collector->rows) {
        struct buf payload = buf_in(txn->arena);

        json_begin_array(&payload, NULL);
        for (size_t i = first; i < min_size(first + (size_t)collector->rows, records.count); i++)
            json_put_raw(&payload, NULL, ((const struct record *)records.items[i])->data);
        json_end_array(&payload);
        model.payload = buf_slice(&payload);
        list_append(&jobs, jobs_make(txn, model, 0));
    }
    jobs_save(collectors->jobs, txn, &jobs);
    finish_flush(collectors, txn, collector, &records, state);
}

static void begin_flush(struct txn *txn, struct flush_state *state, struct db_args ids)
{
    struct buf record_ids = buf_in(txn->arena);

    for (size_t i = 0; i < ids.count; i++) {
        buf_add_int(&record_ids, ids.values[i].integer);
        buf_add_char(&record_ids, ' ');
    }
    state->record_ids = buf_text(&record_ids);
    state->flush_id =
        arena_printf(txn->arena, FLUSH_TIME_FORMAT "%016" PRIx64, txn->now_ms, crypto_random());
}

static struct db_args parse_record_ids(struct txn *txn, const struct flush_state *state)
{
    struct db_args ids = db_args_in(txn->arena, FLUSH_MAX_ROWS);

    for (char *rest = (char *)state->record_ids; *rest != '\0' && ids.count < FLUSH_MAX_ROWS;
         rest++)
        db_args_add(&ids, db_int(strtoll(rest, &rest, 10)));
    return ids;
}

/* Returns how long to wait before trying again, or 0 if the step is complete. */
static int64_t take_next(const struct collectors *collectors, struct txn *txn,
                         struct flush_step *step, struct flush_state *state)
{
    const struct collector *collector = step->collector;
    struct arena *arena = step->next.records.arena;
    int64_t wait_ms = 0;

    if (state->flush_id == NULL) {
        int64_t count = count_due(txn, collector, state, &wait_ms);

        if (count == 0)
            return max_i64(wait_ms, 1);
        begin_flush(txn, state, choose_records(txn, collector, count));
    } else {
        wait_ms = row_lease_wait_ms(txn, state->lease, step->holder);
        if (wait_ms > 0)
            return wait_ms;
    }

    if (collector->sink.queue != NULL) {
        flush_to_queue(collectors, txn, collector, parse_record_ids(txn, state), state);
        return 0;
    }
    state->lease = row_lease_take(txn, step->holder, LEASE_MS);
    step->next = (struct flush){ .id = arena_strdup(arena, state->flush_id),
                                 .records = records_fetch(txn, arena, parse_record_ids(txn, state)),
                                 .is_forced = state->is_forced };
    return 0;
}

static void run_flush_step(struct txn *txn, struct op *op)
{
    struct flush_step *step = INPUT_OF(flush_step, op);
    struct flush_state *state = flush_state_read(txn, step->collector, DB_LOCK);
    const struct collectors *collectors = AS_FEATURE(collectors, op->context);
    bool is_stopping = txn->is_stopping || collectors->stopper->is_set;

    /* Another node, or an earlier run of this step, may have finished the flush already. */
    bool has_report = step->last.id != NULL && text_is(state->flush_id, step->last.id);

    step->next.id = NULL;
    if (has_report && step->error != NULL && is_stopping)
        state->lease.held_until = 0; /* so that another node can take over at once */
    else if (has_report && step->error != NULL)
        fail_flush(op->context, txn, step, state);
    else if (has_report)
        finish_flush(op->context, txn, step->collector, &step->last.records, state);

    bool takes_next = step->error == NULL && !is_stopping;
    int64_t wait_ms = takes_next ? take_next(op->context, txn, step, state) : 0;

    if (has_report || (takes_next && wait_ms == 0))
        flush_state_save(txn, state);
    if (wait_ms > 0)
        txn_wait(op, collector_wait_key(step->collector), wait_ms);
}

bool collectors_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                                struct restore_mark *mark)
{
    const struct collectors *collectors = AS_FEATURE(collectors, self);
    const char *cause = "the store was restored, and this may have been written after the backup";

    if (cursor->index >= collectors->all.count)
        return false;

    const struct collector *collector = list_at(&collectors->all, cursor->index);
    struct flush_state *state = flush_state_read(txn, collector, DB_LOCK);
    struct list records =
        records_fetch(txn, txn->arena, choose_records(txn, collector, BACKLOG_FLUSH_ROWS));
    struct list rejects = list_in(txn->arena);

    LIST_EACH (struct record, record, &records)
        list_append(&rejects, reject_new(txn, record->data, cause));
    rejects_add(NULL, txn, rejects_of_collector(collector), &rejects);
    records_delete(txn, collector, &records);
    state->flush_id = NULL;
    state->record_ids = NULL;
    flush_state_save(txn, state);

    mark->counts[UNDECIDED_RECORDS] += (int64_t)records.count;
    cursor->index += records.count == 0;
    return true;
}

/* It runs after the posts, so that it sees the records of its own commit. */
const struct op_kind flush_step_kind = { .stage = STAGE_LEASE, .run = run_flush_step };
