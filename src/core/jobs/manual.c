#include "core/jobs/manual.h"

#include <glib.h>

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "core/jobs/causes.h"
#include "core/jobs/draft.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"

#define EDIT_CONTEXT_SIZE 100
#define SLICE 500

struct progress {
    int64_t started_at;
    size_t queue_index;
    int64_t last_id;
    int64_t count;
    int64_t in_batches;
    int64_t held_back; /* by their ttl, a cap or a suppression */
    int64_t may_have_arrived;
    int64_t action_id;
};

struct bulk_retry {
    struct bulk_scope scope;
    const char *reason;
    enum error_class class;
    const char *error; /* a cause, or NULL */
    int64_t since;
    bool is_dry_run;
    struct progress committed;
    struct progress pending;
};

static void record_action(struct txn *txn, struct job *job, const char *collection,
                          struct action action)
{
    /* A message can be erased, and this entry would outlive it, so contact details are masked. */
    if (queue_is_builtin(job->queue))
        action.reason = mask_contacts(txn->arena, action.reason);
    action.subject = arena_printf(txn->arena, "%s/%" PRId64, collection, job->id);
    actions_record(txn, action);
}

enum rc manual_check_confirmed(const char *reason, bool is_confirmed, struct err *err)
{
    if (text_trim(slice_of(reason)).size == 0) {
        err_set(err, RC_INVALID, "\"reason\" is required for a retry in a batch");
        return err_at(err, "/reason");
    }
    if (!is_confirmed) {
        err_set(err, RC_INVALID,
                "\"idempotency_checked\" must be true for a retry in a batch: an item that failed "
                "may have done part of its work, so check that running it again is harmless");
        return err_at(err, "/idempotency_checked");
    }
    return RC_OK;
}

enum rc manual_check_retry(const struct jobs *jobs, struct txn *txn, struct request *request,
                           const struct job *job, const char *reason, bool is_confirmed)
{
    if (job->batch_id != 0 &&
        manual_check_confirmed(reason, is_confirmed, &request->op.err) != RC_OK)
        return request->op.err.rc;
    return jobs_check_manual(jobs, txn, request, job, MANUAL_RETRY);
}

int64_t manual_read_delay(struct fields *body)
{
    return fields_duration(body, "delay", 0, LONGEST_DELAY_MS, NO_DELAY_GIVEN);
}

/* If the old value is too long to keep, returns the part from just before the change. */
static struct slice changed_part(struct arena *arena, const struct replaced *replaced)
{
    struct slice old = replaced->old;
    size_t same = 0;

    while (same < min_size(old.size, replaced->new_value.size) &&
           old.data[same] == replaced->new_value.data[same])
        same++;
    if (old.size <= OLD_VALUE_MAX_SIZE || same <= EDIT_CONTEXT_SIZE)
        return old;

    const char *start = g_utf8_find_prev_char(old.data, old.data + same - EDIT_CONTEXT_SIZE);
    struct buf part = buf_in(arena);

    buf_add_text(&part, "...");
    buf_add(&part, slice_between(start == NULL ? old.data : start, old.data + old.size));
    return buf_slice(&part);
}

void manual_record_edit(struct txn *txn, const struct request *request, struct job *job,
                        const char *collection, struct list fields)
{
    /* Old values are kept only in the job, so that they are pruned and erased with it. */
    LIST_EACH (struct replaced, replaced, &fields) {
        job->actions = history_add_edit(txn->arena, job, txn->now_ms, request->caller->name,
                                        replaced->field, changed_part(txn->arena, replaced));
    }
    record_action(txn, job, collection, action_by(txn, request, "edit", NULL));
}

void manual_retry(struct jobs *jobs, struct txn *txn, const struct request *request,
                  struct job *job, const char *collection, struct retry_options options)
{
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->retrying != NULL)
            observer->retrying(observer->context, txn, request, job, options.reason);
    }
    job_retry(job, moment_of(txn), request->caller->name, options.reason);
    if (options.delay_ms != NO_DELAY_GIVEN)
        job_reschedule(job, moment_of(txn), txn->now_ms + options.delay_ms);
    jobs_save_one(jobs, txn, job);
    record_action(txn, job, collection, action_by(txn, request, "retry", options.reason));
}

void manual_cancel(struct jobs *jobs, struct txn *txn, const struct request *request,
                   struct job *job, const char *collection, const char *reason)
{
    /* A retry of its batch must not undo this. */
    if (job->batch_id != 0)
        job->flags |= JOB_IS_WITHDRAWN;
    job_cancel(job, moment_of(txn), request->caller->name, reason);
    jobs_save_one(jobs, txn, job);
    record_action(txn, job, collection, action_by(txn, request, "cancel", reason));
}

void bulk_retry_read(struct request *request, struct fields *body, struct bulk_scope scope)
{
    struct bulk_retry *bulk = NEW_INPUT(bulk_retry, request);

    bulk->scope = scope;
    bulk->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    bulk->class = fields_choice(body, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    bulk->error = causes_read(body);
    bulk->since = fields_past_time(body, "since");
    bulk->is_dry_run = fields_bool(body, "dry_run", false);
    request->op.weight = SLICE;
}

static bool covers(const struct bulk_retry *bulk, const struct job *job)
{
    bool needs_naming = (bulk->scope.classes_if_named & 1U << job->error_class) != 0 ||
                        (job->flags & JOB_FAILED_BY_POLICY) != 0;
    bool class_fits = bulk->class == CLASS_NONE ? !needs_naming : job->error_class == bulk->class;
    bool name_fits = bulk->scope.name == NULL || text_is(job->name, bulk->scope.name);

    /* The person did not see the jobs that fail while this runs, so those are left alone. */
    return class_fits && name_fits && (job->flags & bulk->scope.skipped_flags) == 0 &&
           job->finished_at >= bulk->since && job->finished_at <= bulk->pending.started_at;
}

/* Runs with each slice, so that a retry which a crash cuts short is on record too. */
static void record_so_far(struct txn *txn, struct request *request, struct bulk_retry *bulk)
{
    struct action action = action_by(txn, request, "retry", bulk->reason);

    action.id = bulk->pending.action_id;
    action.subject = bulk->scope.subject;
    action.affected = bulk->pending.count;
    bulk->pending.action_id = actions_record(txn, action);
}

static void finish(const struct bulk_retry *bulk, struct buf *out)
{
    json_begin_object(out, NULL);
    json_put_int(out, "count", bulk->pending.count);
    json_put_int(out, "in_batches", bulk->pending.in_batches);
    json_put_int(out, "held_back", bulk->pending.held_back);
    json_put_int(out, "may_have_arrived", bulk->pending.may_have_arrived);
    json_put_bool(out, "dry_run", bulk->is_dry_run);
    json_end_object(out);
}

/* Returns the jobs that it has changed. */
static struct list retry_slice(struct txn *txn, struct bulk_retry *bulk, const struct list *failed,
                               const char *actor)
{
    struct list wanted = list_in(txn->arena);

    /* The last attempt may have failed for certain, while an earlier one may have arrived. */
    bool skips_unknown =
        bulk->class != CLASS_UNKNOWN && (bulk->scope.classes_if_named & 1U << CLASS_UNKNOWN) != 0;

    LIST_EACH (struct job, job, failed) {
        bulk->pending.last_id = job->id;
        if (!covers(bulk, job) || !cause_covers(txn->arena, bulk->error, job))
            continue;
        if (job->batch_id != 0)
            bulk->pending.in_batches++;
        else if (skips_unknown && history_has(txn->arena, job, "/outcome", "unknown"))
            bulk->pending.may_have_arrived++;
        else
            list_append(&wanted, job);
    }

    struct list admitted = jobs_admit_retries(bulk->scope.jobs, txn, &wanted, bulk->is_dry_run);

    bulk->pending.count += (int64_t)admitted.count;
    bulk->pending.held_back += (int64_t)(wanted.count - admitted.count);
    if (bulk->is_dry_run)
        return list_in(txn->arena);

    LIST_EACH (struct job, job, &admitted)
        job_retry_in_bulk(job, moment_of(txn), actor, bulk->reason);
    return admitted;
}

static void run_bulk_retry(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    struct bulk_retry *bulk = INPUT_OF(bulk_retry, op);
    const char *queue = bulk->scope.queues.items[bulk->committed.queue_index];
    struct list failed =
        job_store_failed(txn, caller->tenant, queue, bulk->committed.last_id, SLICE);

    bulk->pending = bulk->committed;
    if (bulk->pending.started_at == 0)
        bulk->pending.started_at = txn->now_ms;
    txn_copy_on_commit(txn, &bulk->committed, &bulk->pending, sizeof bulk->pending);

    struct list retried = retry_slice(txn, bulk, &failed, caller->name);

    jobs_save(bulk->scope.jobs, txn, &retried);
    if (retried.count > 0)
        record_so_far(txn, request_of(op), bulk);

    if (failed.count < SLICE) {
        bulk->pending.queue_index++;
        bulk->pending.last_id = 0;
    }
    if (bulk->pending.queue_index == bulk->scope.queues.count)
        finish(bulk, &op->reply);
    else if (retried.count > 0)
        txn_continue(op, op->kind);
    else
        txn_wait(op, 0, 0);
}

const struct op_kind bulk_retry_kind = { .run = run_bulk_retry };
