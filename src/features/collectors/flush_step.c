#include "features/collectors/collectors.h"

#include <stdlib.h>

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/store/queue_store.h"

/* With a backlog, this many records share a transaction in the sink, in full groups. */
#define USUAL_MOST_ROWS 5000
#define MOST_BYTES (2 * MIB)

/* It only spares two nodes the same work. A flush that takes longer is still written once. */
#define HOLD_MS (10 * SECOND_MS)

/* A database that has closed an idle connection is not worth an alert. */
#define FAILURES_BEFORE_ALERT 3

static struct alert_cause cause_of(const struct collector *collector)
{
    return (struct alert_cause){ collector->tenant, "sink_failing", collector->name };
}

static void note_failure(const struct collectors *collectors, struct txn *txn,
                         const struct flush_step *flush_step, struct flush_state *state)
{
    const struct collector *collector = flush_step->collector;
    const char *error = mask_contacts(txn->arena, flush_step->error);
    struct alarm alarm = {
        .cause = cause_of(collector),
        .subject = collector->name,
        .detail = arena_printf(
            txn->arena, "the collector %s cannot write to its sink, and keeps its records: %s",
            collector->name, error),
    };

    if (!text_is(state->error, error))
        txn_log(txn, LOG_WARN, "flush will be retried collector=%s error=%s", collector->name,
                log_quote(txn->arena, error));
    if (++state->failures == FAILURES_BEFORE_ALERT)
        alerts_raise(collectors->alerts, txn, alarm);
    state->error = error;
    state->lease.held_until = 0; /* another node may have a way to the sink */
}

static void note_success(const struct collectors *collectors, struct txn *txn,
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
        alerts_resolve(txn, cause_of(collector));
    *state = (struct flush_state){ .name = state->name,
                                   .requested_at = state->requested_at,
                                   .flushed_at = txn->now_ms };
}

/* How many of the oldest records are due. If none is, `*wait_ms` says when to look again. */
static int64_t count_due(struct txn *txn, const struct collector *collector,
                         const struct flush_state *state, int64_t *wait_ms)
{
    int64_t buffered = collector_counts(txn, collector).of[RECORDS_BUFFERED];
    int64_t most = max_i64(USUAL_MOST_ROWS, collector->rows);

    if (buffered >= collector->rows)
        return min_i64(buffered, most) / collector->rows * collector->rows;

    const struct record *oldest = list_first(records_oldest(txn, collector, 1));

    *wait_ms = oldest == NULL ? UNLIMITED : oldest->received_at + collector->age_ms - txn->now_ms;
    return oldest != NULL && (*wait_ms <= 0 || oldest->received_at <= state->requested_at)
               ? collector->rows
               : 0;
}

static struct db_args choose_members(struct txn *txn, const struct collector *collector,
                                     int64_t count)
{
    struct list oldest = records_oldest(txn, collector, (size_t)count);
    struct db_args ids = db_args_in(txn->arena, oldest.count);
    size_t rows = (size_t)collector->rows;
    size_t bytes = 0;

    LIST_EACH (struct record, record, &oldest) {
        if (bytes < MOST_BYTES)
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
    note_success(collectors, txn, collector, &records, state);
}

static void begin_flush(struct txn *txn, struct flush_state *state, struct db_args ids)
{
    struct buf members = buf_in(txn->arena);

    for (size_t i = 0; i < ids.count; i++) {
        buf_add_int(&members, ids.values[i].integer);
        buf_add_char(&members, ' ');
    }
    state->members = buf_text(&members);
    state->flush_id =
        arena_printf(txn->arena, FLUSH_TIME_FORMAT "%016" PRIx64, txn->now_ms, crypto_random());
}

static struct db_args members_of(struct txn *txn, const struct flush_state *state)
{
    struct db_args ids = db_args_in(txn->arena, FLUSH_MAX_ROWS);

    for (char *rest = (char *)state->members; *rest != '\0' && ids.count < FLUSH_MAX_ROWS; rest++)
        db_args_add(&ids, db_int(strtoll(rest, &rest, 10)));
    return ids;
}

/* Returns how long to wait before looking again; or 0, if the turn has its answer. */
static int64_t take_next(const struct collectors *collectors, struct txn *txn,
                         struct flush_step *flush_step, struct flush_state *state)
{
    const struct collector *collector = flush_step->collector;
    struct arena *arena = flush_step->next.records.arena;
    int64_t wait_ms = 0;

    if (state->flush_id == NULL) {
        int64_t count = count_due(txn, collector, state, &wait_ms);

        if (count == 0)
            return max_i64(wait_ms, 1);
        begin_flush(txn, state, choose_members(txn, collector, count));
    } else {
        wait_ms = row_lease_wait_ms(txn, state->lease, flush_step->holder);
        if (wait_ms > 0)
            return wait_ms;
    }

    if (collector->sink.queue != NULL) {
        flush_to_queue(collectors, txn, collector, members_of(txn, state), state);
        return 0;
    }
    state->lease = row_lease_take(txn, flush_step->holder, HOLD_MS);
    flush_step->next = (struct flush){ .id = arena_strdup(arena, state->flush_id),
                                       .records = records_fetch(txn, arena, members_of(txn, state)),
                                       .is_forced = state->is_forced };
    return 0;
}

static void run_flush_step(struct txn *txn, struct op *op)
{
    struct flush_step *flush_step = INPUT_OF(flush_step, op);
    struct flush_state *state = flush_state_read(txn, flush_step->collector, DB_LOCK);
    const struct collectors *collectors = AS_FEATURE(collectors, op->context);
    bool is_stopping = txn->is_stopping || collectors->stopper->is_set;

    /* Another node may have finished it, or an earlier run of this turn. */
    bool has_news = flush_step->last.id != NULL && text_is(state->flush_id, flush_step->last.id);

    flush_step->next.id = NULL;
    if (has_news && flush_step->error != NULL && is_stopping)
        state->lease.held_until = 0; /* so that another node can take over at once */
    else if (has_news && flush_step->error != NULL)
        note_failure(op->context, txn, flush_step, state);
    else if (has_news)
        note_success(op->context, txn, flush_step->collector, &flush_step->last.records, state);

    bool takes = flush_step->error == NULL && !is_stopping;
    int64_t wait_ms = takes ? take_next(op->context, txn, flush_step, state) : 0;

    if (has_news || (takes && wait_ms == 0))
        flush_state_save(txn, state);
    if (wait_ms > 0)
        txn_wait(op, collector_wait_key(flush_step->collector), wait_ms);
}

/* After the posts, so that it sees the records of its own commit. */
const struct op_kind flush_step_kind = { .stage = STAGE_LEASE, .run = run_flush_step };
