#include "core/jobs/runner/report.h"

#include "core/jobs/store/job_store.h"

struct locked_job {
    struct job *job; /* NULL if there is none */
    bool is_changed;
};

static const enum job_ending endings[] = {
    [REPORT_ACK] = ENDED_BY_ACK,
    [REPORT_FAIL] = ENDED_BY_FAIL,
    [REPORT_SNOOZE] = ENDED_BY_SNOOZE,
    [REPORT_EXTEND] = ENDED_BY_NOTHING,
};

/* Returns a map with a struct locked_job for each id that is reported on. */
static struct map lock_jobs(struct txn *txn, const struct list *ops)
{
    struct map locked = map_in(txn->arena);
    size_t count = 0;

    LIST_EACH (struct op, op, ops)
        count += INPUT_OF(reports, op)->items.count;

    struct db_args ids = db_args_in(txn->arena, count);

    LIST_EACH (struct op, op, ops) {
        LIST_EACH (struct report, report, &INPUT_OF(reports, op)->items) {
            if (map_get_id(&locked, report->job_id) != NULL)
                continue;
            map_put_id(&locked, report->job_id,
                       arena_zalloc(txn->arena, sizeof(struct locked_job)));
            db_args_add(&ids, db_int(report->job_id));
        }
    }

    struct list found = job_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct job, job, &found) {
        struct locked_job *entry = map_get_id(&locked, job->id);

        entry->job = job;
    }
    return locked;
}

static bool may_reach(const struct reports *reports, const struct job *job)
{
    return job != NULL && strcmp(job->tenant, reports->tenant) == 0 &&
           (reports->queue != NULL || !queue_is_builtin(job->queue));
}

/* Returns whether the job changed. */
static bool apply(const struct jobs *jobs, struct txn *txn, struct report *report)
{
    struct job *job = report->job;

    report->is_accepted = false;
    if (job == NULL || report->token == 0 || job->token != report->token)
        return false;
    if (job->state != JOB_RUNNING) {
        report->is_accepted = job->ended_by == endings[report->verb];
        return false;
    }

    if (report->verb == REPORT_ACK) {
        job_succeed(job, moment_of(txn));
        job->result = report->result;
        job->flags |= report->result.data != NULL ? JOB_HAS_RESULT : 0;
    } else if (report->verb == REPORT_SNOOZE) {
        job_snooze(job, moment_of(txn), report->duration_ms);
    } else if (report->verb == REPORT_EXTEND) {
        int64_t usual_ms = jobs_queue(jobs, job->tenant, job->queue)->timeout_ms;

        job_extend(job, moment_of(txn), report->duration_ms > 0 ? report->duration_ms : usual_ms);
    } else {
        struct retry_policy policy = jobs_policy(jobs, txn, job);

        job_fail(job, moment_of(txn), report->verdict, &policy);
    }
    report->is_accepted = true;
    return true;
}

/* Returns the attempts that `ops` report on: those of `queue`, or all of them if it is NULL. */
static struct list attempts_among(struct txn *txn, const struct list *ops,
                                  const struct queue *queue)
{
    struct list attempts = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct queue *own = INPUT_OF(reports, op)->queue;

        if (own != NULL && (queue == NULL || own == queue))
            list_append(&attempts, op->owner);
    }
    return attempts;
}

static void tell_handlers(struct jobs *jobs, struct txn *txn, const struct list *ops)
{
    LIST_EACH (struct queue, queue, jobs->builtin_queues) {
        if (queue->handler->reported == NULL)
            continue;

        struct list attempts = attempts_among(txn, ops, queue);

        if (attempts.count > 0)
            queue->handler->reported(queue->handler_context, txn, &attempts);
    }
}

static void run_reports(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct map locked = lock_jobs(txn, ops);
    struct list attempts = attempts_among(txn, ops, NULL);
    struct list to_wake = outages_observe(jobs, txn, &attempts);
    struct list changed = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct reports *reports = INPUT_OF(reports, op);

        LIST_EACH (struct report, report, &reports->items) {
            struct locked_job *entry = map_get_id(&locked, report->job_id);

            report->job = may_reach(reports, entry->job) ? entry->job : NULL;
            if (apply(jobs, txn, report) && !entry->is_changed) {
                entry->is_changed = true;
                list_append(&changed, entry->job);
            }
        }
        if (reports->answer != NULL)
            reports->answer(txn, op);
    }
    jobs_save(jobs, txn, &changed);
    outages_wake(jobs, txn, &to_wake);
    tell_handlers(jobs, txn, ops);
}

const struct op_kind report_kind = { .run_all = run_reports };
