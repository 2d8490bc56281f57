/* The route that cancels all of a queue's waiting jobs or dead letters, one slice in each commit.
 */
#include "core/jobs/routes/routes.h"

#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/jobs/store/job_store.h"

#define SLICE 500

struct progress {
    int64_t started_at;
    int64_t last_id;
    int64_t count;
    int64_t action_id;
};

struct clear_request {
    enum job_state state;
    int64_t before; /* or 0 */
    const char *reason;
    struct progress committed;
    struct progress pending;
};

static void read_clear(struct request *request, struct fields *body)
{
    static const char *const states[] = { [JOB_WAITING] = "waiting", [JOB_FAILED] = "failed" };
    struct clear_request *input = NEW_INPUT(clear_request, request);

    route_read_queue(request, body);
    input->state = fields_choice(body, "state", states, COUNT_OF(states), JOB_UNSTORED);
    input->before = fields_past_time(body, "before");
    input->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    fields_require(body, "state");
    request->op.weight = SLICE;
}

/* The person did not see the jobs that arrive or fail while this runs, so those are left alone. */
static bool covers(const struct clear_request *input, const struct job *job)
{
    int64_t since = input->state == JOB_FAILED ? job->finished_at : job->created_at;

    return job->state == input->state && (job->flags & JOB_IS_OWED) == 0 &&
           since <= input->pending.started_at && (input->before == 0 || since < input->before);
}

static size_t cancel_covered(struct txn *txn, struct request *request, const struct list *found)
{
    const struct clear_request *input = INPUT_OF(clear_request, &request->op);
    struct list cancelled = list_in(txn->arena);

    LIST_EACH (struct job, job, found) {
        if (!covers(input, job))
            continue;
        if (job->batch_id != 0)
            job->flags |= JOB_IS_WITHDRAWN; /* a retry of its batch must not undo this */
        job_cancel(job, moment_of(txn), request->caller->name, input->reason);
        list_append(&cancelled, job);
    }
    jobs_save(request->op.context, txn, &cancelled);
    return cancelled.count;
}

static void record_so_far(struct txn *txn, struct request *request, struct clear_request *input)
{
    struct action action = action_by(txn, request, "cancel", input->reason);

    action.id = input->pending.action_id;
    action.subject = arena_printf(txn->arena, "queues/%s", request->params[0]);
    action.affected = input->pending.count;
    input->pending.action_id = actions_record(txn, action);
}

static void run_clear(struct txn *txn, struct op *op)
{
    struct request *request = request_of(op);
    struct clear_request *input = INPUT_OF(clear_request, op);
    struct progress *progress = &input->pending;
    struct queue_range range = { request->caller->tenant, request->params[0],
                                 job_outcome_of(input->state), input->committed.last_id };
    struct db_args ids = job_store_queue_ids(txn, range, SLICE);

    *progress = input->committed;
    progress->started_at = progress->started_at == 0 ? txn->now_ms : progress->started_at;
    progress->last_id = ids.count == 0 ? 0 : ids.values[ids.count - 1].integer;
    txn_copy_on_commit(txn, &input->committed, progress, sizeof *progress);

    struct list found = job_store_fetch(txn, ids, DB_LOCK);
    size_t count = cancel_covered(txn, request, &found);

    progress->count += (int64_t)count;
    if (count > 0)
        record_so_far(txn, request, input);

    if (ids.count < SLICE) {
        json_begin_object(&op->reply, NULL);
        json_put_int(&op->reply, "count", progress->count);
        json_end_object(&op->reply);
    } else if (count > 0) {
        txn_continue(op, op->kind);
    } else {
        txn_wait(op, 0, 0);
    }
}

const struct route clear_routes[] = {
    { "POST", "/v1/queues/{queue}/clear", MAY_ERASE, .read = read_clear,
      .kind = OP_WRITE(run_clear), .urgency = URGENCY_BULK },
    { 0 },
};
