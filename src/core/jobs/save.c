/* Stores a job's change together with everything that must commit with it. */
#include "core/jobs/jobs.h"

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/jobs/dated_jobs.h"
#include "core/jobs/events.h"
#include "core/jobs/group_delays.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/rules/fallback.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/view.h"
#include "core/jobs/waitlist.h"

/* The jobs of one queue within a save. */
struct queue_group {
    const char *tenant;
    const char *name;
    const struct queue *queue;
    struct counts *states;
    struct counts *attempts;
    struct list settled;
    bool may_lease_more;
};

struct save {
    struct jobs *jobs;
    struct txn *txn;
    struct list groups;
    struct map groups_by_name;
    struct queue_group *last_group;
    int64_t next_wake_ms;
};

static struct queue_group *group_of(struct save *save, const struct job *job)
{
    struct txn *txn = save->txn;
    struct queue_group *group = save->last_group;
    struct queue_key buffer;

    if (group != NULL && strcmp(group->name, job->queue) == 0 &&
        strcmp(group->tenant, job->tenant) == 0)
        return group;

    group = map_get(&save->groups_by_name, queue_key(&buffer, job->tenant, job->queue));
    if (group == NULL) {
        group = arena_alloc(txn->arena, sizeof *group);
        *group = (struct queue_group){
            .tenant = job->tenant,
            .name = job->queue,
            .queue = jobs_queue(save->jobs, job->tenant, job->queue),
            .states = counters_change(txn, JOB_COUNTS, job->tenant, job->queue),
            .attempts = counters_change(txn, ATTEMPT_COUNTS, job->tenant, job->queue),
            .settled = list_in(txn->arena),
        };
        map_put(&save->groups_by_name, queue_key(&buffer, job->tenant, job->queue), group);
        list_append(&save->groups, group);
    }
    save->last_group = group;
    return group;
}

static const char *outcome_text(const struct job *job)
{
    if ((job->flags & JOB_HAS_FALLEN_BACK) != 0 && job->state != JOB_SUCCEEDED)
        return "gave way to its fallback";
    if (job->ended_by == ENDED_BY_DEADLINE)
        return "expired";
    if (job->state == JOB_WAITING)
        return "will be retried";
    if (job->state == JOB_CANCELLED)
        return "is not retried, as it was withdrawn";
    return job->error_class == CLASS_UNKNOWN ? "stopped with an unknown outcome"
                                             : job_state_names[job->state];
}

static enum log_level log_level_of(const struct job *job)
{
    if (job->state == JOB_SUCCEEDED)
        return LOG_DEBUG;
    if ((job->flags & JOB_HAS_FALLEN_BACK) != 0)
        return LOG_INFO;
    return job->state == JOB_FAILED ? LOG_ERROR : LOG_WARN;
}

static void log_outcome(struct txn *txn, const struct queue *queue, const struct job *job)
{
    enum log_level level = log_level_of(job);
    struct buf line = buf_in(txn->arena);

    if (!log_wants(level))
        return;

    buf_printf(&line, "%s %s id=%" PRId64 " tenant=%s",
               queue->handler != NULL ? queue->handler->noun : "job", outcome_text(job), job->id,
               job->tenant);
    if (!queue_is_builtin(job->queue))
        buf_printf(&line, " queue=%s", job->queue);
    if (job->provider != NULL)
        buf_printf(&line, " provider=%s", job->provider);
    buf_printf(&line, " attempts=%" PRId64, job->attempt);
    if (job->state == JOB_WAITING) {
        buf_add_text(&line, " next_in=");
        duration_format(&line, job->run_at - txn->now_ms);
    }
    if (job->error_class != CLASS_NONE)
        buf_printf(&line, " class=%s", error_class_names[job->error_class]);

    /* For an error that was stored earlier, it is no longer known whether it is private. */
    bool is_public =
        queue_is_builtin(job->queue) || (job->has_ended_attempt && !job->has_private_error);

    if (job->error_class != CLASS_NONE && is_public)
        buf_printf(&line, " error=%s", log_quote(txn->arena, job->error));
    txn_log(txn, level, "%s", buf_text(&line));
}

void jobs_count(struct counts *counts, const struct job *job, int64_t times)
{
    counts->of[job->state] += times;
    if ((job->flags & JOB_FAILED_BY_POLICY) != 0)
        counts->of[COUNT_OF_POLICY_FAILURES] += times;
    if (job->state != JOB_WAITING || queue_is_builtin(job->queue))
        return;
    if (job_is_blocked(job))
        counts->of[COUNT_OF_BLOCKED] += times;
    if (!job->is_due && (job->flags & JOB_IS_WAITLISTED) == 0)
        counts->of[COUNT_OF_DELAYED] += times;
    else if (job->priority < JOB_DEFAULT_PRIORITY)
        counts->of[COUNT_OF_URGENT] += times;
}

static void account_for(struct save *save, struct job *job)
{
    struct queue_group *group = group_of(save, job);
    enum job_state from = job->original == NULL ? JOB_UNSTORED : job->original->state;
    bool has_moved = from != job->state;

    if (job->original != NULL)
        jobs_count(group->states, job->original, -1);
    jobs_count(group->states, job, 1);
    if (job->has_ended_attempt)
        group->attempts->of[job->error_class]++;

    if (has_moved && (job_state_is_final(from) || job_state_is_final(job->state)))
        list_append(&group->settled, job);
    if (job->has_ended_attempt || (has_moved && job->ended_by == ENDED_BY_DEADLINE))
        log_outcome(save->txn, group->queue, job);

    bool frees_a_slot = from == JOB_RUNNING && has_moved && group->queue->concurrency > 0;

    group->may_lease_more = group->may_lease_more || job->is_due || frees_a_slot;
    if (job->wake_at != 0)
        save->next_wake_ms = min_i64(save->next_wake_ms, job->wake_at);
}

static void make_events(struct jobs *jobs, struct txn *txn, const struct list *settled)
{
    struct list events = list_in(txn->arena);

    LIST_EACH (struct job, job, settled) {
        const char *type = job_event_types[job->state];

        if ((job->flags & JOB_IS_EVENT) != 0 || job->makes_no_event ||
            !events_wanted(jobs, job->tenant, type))
            continue;

        struct buf data = buf_in(txn->arena);

        job_view_put(txn, &data, job, job_view_in_event(job));
        events_make(jobs, txn, &events,
                    (struct event){ job->tenant, type, job->reference, buf_slice(&data), NULL });
    }
    jobs_save(jobs, txn, &events);
}

static void notify(struct save *save, const struct queue_group *group)
{
    const struct job_handler *handler = group->queue->handler;

    if (group->may_lease_more)
        jobs_signal_queue(save->txn, group->tenant, group->name);
    if (group->settled.count == 0)
        return;

    if (!queue_is_builtin(group->name))
        make_events(save->jobs, save->txn, &group->settled);
    else if (handler != NULL && handler->settled != NULL)
        handler->settled(group->queue->handler_context, save->txn, &group->settled);
}

void jobs_save(struct jobs *jobs, struct txn *txn, const struct list *changed)
{
    struct save save = {
        .jobs = jobs,
        .txn = txn,
        .groups = list_in(txn->arena),
        .groups_by_name = map_in(txn->arena),
        .next_wake_ms = UNLIMITED,
    };
    struct list inserts = list_in(txn->arena);
    struct list updates = list_in(txn->arena);

    if (changed->count == 0)
        return;
    group_delays_note_saving(txn, changed);
    LIST_EACH (struct job, job, changed) {
        list_append(job->original == NULL ? &inserts : &updates, job);
        if ((job->flags & JOB_HAS_FALLBACK) != 0)
            job_check_fallback(job, moment_of(txn));
        if (job_has_sequence(job))
            sequences_note_saving(jobs, txn, job);
        account_for(&save, job);
        LIST_EACH (struct job_observer, observer, &jobs->observers) {
            if (observer->saving != NULL)
                observer->saving(observer->context, txn, job);
        }
    }
    job_store_insert(txn, &inserts);
    dated_jobs_add(txn, &inserts);
    job_store_update(txn, &updates);
    waitlists_note_saved(txn, &updates);

    if (save.next_wake_ms != UNLIMITED)
        timers_wake_by(txn, save.next_wake_ms);
    LIST_EACH (struct queue_group, group, &save.groups)
        notify(&save, group);
}

void jobs_save_one(struct jobs *jobs, struct txn *txn, struct job *job)
{
    struct list changed = list_of(txn->arena, job);

    jobs_save(jobs, txn, &changed);
}
