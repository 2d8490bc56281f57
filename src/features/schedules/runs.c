#include "base/json/write.h"
#include "base/text/mask.h"
#include "core/engine/counters.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "features/schedules/schedules.h"

/* Many schedules come due on the hour, so requests must run between slices. */
#define SLICE 500
#define MOST_JOBS_PER_COMMIT 2000

/* Sleep is timed by the steady clock, so this bounds the delay when the date steps. */
#define LONGEST_SLEEP_MS (10 * SECOND_MS)

/* The wait when due schedules are locked, most likely by another node's timer. */
#define LOCKED_PAUSE_MS 20

#define SKIPS_FOR_ALERT 3

/* This holds about ten entries. */
#define HISTORY_SIZE 900

struct tick {
    const struct schedules *schedules;
    struct txn *txn;
    struct list made;
};

static uint64_t wait_key(void)
{
    return txn_wait_key("schedules", "", "");
}

void schedule_timer_wake(struct txn *txn)
{
    txn_signal(txn, wait_key(), 0);
}

/* The caller may add members, and then calls add_entry. */
static struct buf open_entry(struct txn *txn, const char *outcome, int64_t date_ms)
{
    struct buf entry = buf_in(txn->arena);

    json_begin_object(&entry, NULL);
    json_put_date(&entry, "scheduled_for", date_ms);
    json_put_text(&entry, "outcome", outcome);
    return entry;
}

static void add_entry(struct txn *txn, struct schedule *schedule, struct buf *entry, int counter)
{
    json_end_object(entry);
    schedule->history = history_append_within(schedule->history, entry, HISTORY_SIZE);
    counters_change(txn, SCHEDULE_COUNTS, schedule->tenant, "")->of[counter]++;
}

static struct alert_cause skips_cause(const struct schedule *schedule)
{
    return (struct alert_cause){ schedule->tenant, "schedule_skipped", schedule->name };
}

void schedule_forget_skips(struct txn *txn, struct schedule *schedule)
{
    if (schedule->skips_in_a_row >= SKIPS_FOR_ALERT)
        alerts_resolve(txn, skips_cause(schedule));
    schedule->skips_in_a_row = 0;
}

/* Runs that must not overlap share a `unique` value, so that even a retry by hand waits its turn.
 */
static void make_run(struct tick *tick, struct schedule *schedule, int64_t date_ms)
{
    struct txn *txn = tick->txn;
    struct buf entry = open_entry(txn, "started", date_ms);
    struct job model = {
        .tenant = schedule->tenant,
        .queue = schedule->queue,
        .priority = JOB_DEFAULT_PRIORITY,
        .name = schedule->name,
        .scheduled_for = date_ms,
        .retry = schedule->retry,
        .payload = schedule->payload,
    };

    if (schedule->overlap == OVERLAP_SKIP)
        model.unique = arena_printf(txn->arena, "schedule:%s", schedule->name);

    struct job *job = jobs_make(txn, model, 0);

    list_append(&tick->made, job);
    schedule->last_job_id = job->id;
    schedule_forget_skips(txn, schedule);
    json_put_id(&entry, "job", job->id);
    add_entry(txn, schedule, &entry, COUNT_OF_RUNS);
}

static void skip_run(const struct tick *tick, struct schedule *schedule, int64_t date_ms,
                     const char *cause)
{
    struct txn *txn = tick->txn;
    struct buf entry = open_entry(txn, "skipped", date_ms);
    const char *name = mask_phones(txn->arena, schedule->name);

    add_entry(txn, schedule, &entry, COUNT_OF_SKIPS);
    txn_log(txn, LOG_WARN, "a run of a schedule is skipped tenant=%s schedule=%s", schedule->tenant,
            name);
    if (++schedule->skips_in_a_row < SKIPS_FOR_ALERT)
        return;

    struct alert_draft draft = {
        .cause = skips_cause(schedule),
        .subject = name,
        .detail = arena_printf(txn->arena,
                               "The schedule %s has skipped %" PRId64 " runs in a row, because %s.",
                               name, schedule->skips_in_a_row, cause),
        .is_minor = true,
    };

    alerts_raise(tick->schedules->alerts, txn, draft);
}

static void record_missed(struct txn *txn, struct schedule *schedule, const struct due_runs *runs)
{
    struct buf entry = open_entry(txn, "missed", runs->missed_from);

    json_put_date(&entry, "until", runs->missed_until);
    add_entry(txn, schedule, &entry, COUNT_OF_MISSES);
    txn_log(txn, LOG_WARN, "runs of a schedule were missed tenant=%s schedule=%s", schedule->tenant,
            mask_phones(txn->arena, schedule->name));
}

static void take_due(struct tick *tick, struct schedule *schedule, bool is_last_run_going)
{
    struct txn *txn = tick->txn;
    int64_t up_ms = clock_steady_ms() - tick->schedules->started_at_ms;
    struct due_runs runs = schedule_take_due(schedule, txn->arena, clocks_of(txn), up_ms);
    struct err err = { .rc = RC_OK };
    bool has_queue =
        jobs_use_queue(tick->schedules->jobs, txn, schedule->tenant, schedule->queue, &err);

    /* Runs that make up for downtime are not skipped. They wait for each other. */
    bool may_skip = schedule->overlap == OVERLAP_SKIP &&
                    !(runs.is_catching_up && schedule->missed == MISSED_ALL);

    if (runs.missed_from != 0 && schedule->missed != MISSED_ALL)
        record_missed(txn, schedule, &runs);
    for (size_t i = 0; i < runs.count; i++) {
        if (!has_queue)
            skip_run(tick, schedule, runs.dates[i], err.detail);
        else if (may_skip && is_last_run_going)
            skip_run(tick, schedule, runs.dates[i], "its last run has not ended");
        else
            make_run(tick, schedule, runs.dates[i]);
    }
    if (runs.missed_from != 0 && schedule->missed == MISSED_ALL)
        record_missed(txn, schedule, &runs);
}

static void take_slice(struct tick *tick, const struct list *due)
{
    struct txn *txn = tick->txn;
    struct db_args ids = db_args_in(txn->arena, due->count);
    struct list taken = list_in(txn->arena);

    LIST_EACH (struct schedule, schedule, due) {
        if (schedule->overlap == OVERLAP_SKIP)
            db_args_add(&ids, db_int(schedule->last_job_id));
    }
    db_ids_make_distinct(&ids);

    struct map last_jobs = job_store_errors_by_id(txn, txn->arena, ids);

    LIST_EACH (struct schedule, schedule, due) {
        const struct job *last = map_get_id(&last_jobs, schedule->last_job_id);

        if (tick->made.count >= MOST_JOBS_PER_COMMIT)
            break;
        take_due(tick, schedule, last != NULL && !job_state_is_final(last->state));
        list_append(&taken, schedule);
    }
    schedule_store_update_progress(txn, &taken);
}

/* Returns how long the schedules of this clock can be left alone. */
static int64_t run_due(struct tick *tick, enum schedule_clock clock, int64_t now_ms)
{
    int64_t sleep_ms = schedule_store_next_due(tick->txn, clock) - now_ms;

    if (sleep_ms > 0)
        return sleep_ms;

    struct list due = schedule_store_due(tick->txn, clock, now_ms, SLICE);

    take_slice(tick, &due);
    sleep_ms = schedule_store_next_due(tick->txn, clock) - now_ms;
    if (sleep_ms > 0)
        return sleep_ms;
    return due.count > 0 ? 0 : LOCKED_PAUSE_MS;
}

/* Returns whether there may be more. Another node's reading of the date may be a little ahead. */
static bool follow_step_back(struct txn *txn)
{
    struct list ahead = schedule_store_armed_after(txn, txn->date_ms + LONGEST_SLEEP_MS, SLICE);

    LIST_EACH (struct schedule, schedule, &ahead)
        schedule_follow_step_back(schedule, clocks_of(txn));
    schedule_store_update_progress(txn, &ahead);
    return ahead.count == SLICE;
}

static void run_timer(struct txn *txn, struct op *op)
{
    struct tick tick = { AS_FEATURE(schedules, op->context), txn, list_in(txn->arena) };

    if (txn->is_stopping)
        return;

    int64_t sleep_ms = follow_step_back(txn) ? 0 : LONGEST_SLEEP_MS;

    sleep_ms = min_i64(sleep_ms, run_due(&tick, SCHEDULE_BY_DATE, txn->date_ms));
    sleep_ms = min_i64(sleep_ms, run_due(&tick, SCHEDULE_BY_STORE_TIME, txn->now_ms));
    jobs_save(tick.schedules->jobs, txn, &tick.made);
    txn_wait(op, wait_key(), sleep_ms);
}

bool schedules_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                               struct restore_mark *mark)
{
    enum schedule_clock clock = cursor->index == 0 ? SCHEDULE_BY_DATE : SCHEDULE_BY_STORE_TIME;
    struct list due = schedule_store_due(
        txn, clock, clock == SCHEDULE_BY_DATE ? txn->date_ms : txn->now_ms, SLICE);

    (void)self;
    (void)mark;
    LIST_EACH (struct schedule, schedule, &due) {
        struct due_runs runs = schedule_drop_due(schedule, clocks_of(txn));

        record_missed(txn, schedule, &runs);
    }
    schedule_store_update_progress(txn, &due);
    cursor->index += due.count < SLICE;
    return clock == SCHEDULE_BY_DATE || due.count == SLICE;
}

void schedule_timer_start(struct schedules *schedules)
{
    static const struct op_kind kind = { .stage = STAGE_TIMERS, .run = run_timer };

    schedules->started_at_ms = clock_steady_ms();
    schedules->timer = (struct op){
        .kind = &kind, .context = schedules, .urgency = URGENCY_VITAL, .retries_on_failure = true
    };
    engine_submit(schedules->jobs->engine, &schedules->timer);
}

struct job *schedule_run_now(const struct schedules *schedules, struct txn *txn,
                             struct schedule *schedule, struct err *err)
{
    struct tick tick = { schedules, txn, list_in(txn->arena) };
    struct list only = list_of(txn->arena, schedule);
    const struct job *last =
        job_store_find(txn, schedule->tenant, schedule->last_job_id, DB_NO_LOCK);

    if (schedule->overlap == OVERLAP_SKIP && last != NULL && !job_state_is_final(last->state)) {
        err_coded(err, RC_CONFLICT, "wrong_state",
                  "the schedule's last run, job %" PRId64 ", is still %s", last->id,
                  job_state_names[last->state]);
        return NULL;
    }
    if (!jobs_use_queue(schedules->jobs, txn, schedule->tenant, schedule->queue, err))
        return NULL;

    make_run(&tick, schedule, txn->date_ms);
    schedule_store_update_progress(txn, &only);
    jobs_save(schedules->jobs, txn, &tick.made);
    return list_first(tick.made);
}
