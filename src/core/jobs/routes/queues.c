/* The routes that show, pause and delete queues. */
#include "core/jobs/routes/routes.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/api/page.h"
#include "core/engine/counters.h"
#include "core/jobs/health_store.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/jobs/view.h"

/* The input of a pause, a resume or a deletion. */
struct queue_change {
    const char *reason;
    bool pauses;
    int64_t forgotten_at_ms; /* by the steady clock: when no node has the deleted queue cached */
};

void route_read_queue(struct request *request, struct fields *fields)
{
    if (!fields_ok(fields))
        return;
    queue_check_name(fields, "queue", request->params[0]);
    fields->err->field[0] = '\0'; /* a JSON pointer cannot point into the path */
}

static void put_limit(struct buf *out, const char *name, double limit)
{
    if (limit > 0)
        json_put_real(out, name, limit);
    else
        json_put_text(out, name, NULL);
}

static void put_endpoint(struct txn *txn, struct buf *out, const struct queue *queue)
{
    if (queue->url == NULL) {
        json_put_raw(out, "endpoint", NO_SLICE);
        return;
    }
    json_begin_object(out, "endpoint");
    health_view_put_members(out, health_store_read_one(txn, &queue->destination), txn->now_ms);
    json_end_object(out);
}

static void put_queue(struct txn *txn, struct op *op, const struct queue_row *row)
{
    const struct queue *queue = jobs_queue(op->context, row->tenant, row->name);
    struct counts counts = counters_read(txn, JOB_COUNTS, row->tenant, row->name);
    int64_t oldest =
        counts.of[JOB_WAITING] > 0 ? job_store_oldest_due(txn, row->tenant, row->name) : 0;
    int64_t age_ms = oldest == 0 ? 0 : max_i64(0, txn->now_ms - oldest);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "name", row->name);
    json_put_bool(out, "paused", queue_row_is_paused(row, txn->now_ms));
    json_put_time(out, "paused_until",
                  row->is_paused || row->paused_until <= txn->now_ms ? 0 : row->paused_until);
    json_put_bool(out, "pushed", queue->url != NULL);
    put_endpoint(txn, out, queue);
    put_limit(out, "rate", queue->rate.per_second);
    put_limit(out, "concurrency", (double)queue->concurrency);

    json_begin_object(out, "counts");
    for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++)
        json_put_int(out, job_state_names[state], counts.of[state]);
    json_end_object(out);

    json_put_int(out, "delayed", counts.of[COUNT_OF_DELAYED] - counts.of[COUNT_OF_BLOCKED]);
    json_put_int(out, "blocked", counts.of[COUNT_OF_BLOCKED]);
    json_put_time(out, "oldest_due_at", oldest);
    json_put_real(out, "oldest_due_age", (double)age_ms / SECOND_MS);
    json_end_object(out);
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct request *request = request_of(op);
    const char *name = request->params[0];
    const struct queue_row *row = queue_store_find(txn, request->caller->tenant, name, DB_NO_LOCK);

    if (row != NULL)
        put_queue(txn, op, row);
    else
        err_set(&op->err, RC_NOT_FOUND, "the queue %s has never had a job, or was deleted", name);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct name_page *input = INPUT_OF(name_page, op);
    const char *tenant = request_of(op)->caller->tenant;
    struct list rows = queue_store_list(txn, tenant, input->after_name, input->limit + 1);
    const struct queue_row *last = page_trim(&rows, input->limit);

    page_begin(&op->reply);
    LIST_EACH (struct queue_row, row, &rows)
        put_queue(txn, op, row);
    page_end(&op->reply, last == NULL ? NULL : last->name);
}

static void read_change(struct request *request, struct fields *body)
{
    route_read_queue(request, body);
    NEW_INPUT(queue_change, request)->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_pause(struct request *request, struct fields *body)
{
    read_change(request, body);
    INPUT_OF(queue_change, &request->op)->pauses = true;
}

static void record_action(struct txn *txn, const struct request *request, const char *verb)
{
    struct action action =
        action_by(txn, request, verb, INPUT_OF(queue_change, &request->op)->reason);

    action.subject = arena_printf(txn->arena, "queues/%s", request->params[0]);
    actions_record(txn, action);
}

static void run_pause_or_resume(struct txn *txn, struct op *op)
{
    const struct request *request = request_of(op);
    const struct queue_change *input = INPUT_OF(queue_change, op);
    const char *tenant = request->caller->tenant;
    const char *name = request->params[0];
    struct queue_row *row = jobs_lock_queue(op->context, txn, tenant, name, &op->err);

    if (row == NULL)
        return;

    if (row->is_paused != input->pauses || row->paused_until > txn->now_ms) {
        row->is_paused = input->pauses;
        row->paused_until = 0;
        queue_store_update(txn, row);
        record_action(txn, request, input->pauses ? "pause" : "resume");
        jobs_signal_queue(txn, tenant, name);
    }
    put_queue(txn, op, row);
}

static enum rc check_unused(struct txn *txn, struct request *request)
{
    const struct jobs *jobs = AS_FEATURE(jobs, request->op.context);
    const char *tenant = request->caller->tenant;
    const char *name = request->params[0];
    struct counts counts = counters_read(txn, JOB_COUNTS, tenant, name);

    if (counts.of[JOB_WAITING] + counts.of[JOB_RUNNING] + counts.of[JOB_FAILED] > 0) {
        return err_coded(&request->op.err, RC_CONFLICT, "queue_in_use",
                         "the queue %s has %" PRId64 " waiting, %" PRId64 " running and %" PRId64
                         " failed jobs; finish or cancel them first",
                         name, counts.of[JOB_WAITING], counts.of[JOB_RUNNING],
                         counts.of[JOB_FAILED]);
    }
    if (job_settings_use_queue(jobs->settings, tenant, name)) {
        return err_coded(&request->op.err, RC_CONFLICT, "queue_in_use",
                         "the queue %s is in the settings; remove it there first", name);
    }
    return RC_OK;
}

/* A node that still had the queue in its cache may have stored a job, without the queue's row. */
static void run_confirm_deletion(struct txn *txn, struct op *op)
{
    const struct queue_change *input = INPUT_OF(queue_change, op);
    struct request *request = request_of(op);
    int64_t wait_ms = input->forgotten_at_ms - clock_steady_ms();

    if (wait_ms > 0 && !txn->is_stopping) {
        txn_wait(op, 0, wait_ms);
    } else if (check_unused(txn, request) != RC_OK) {
        queue_store_add(txn, request->caller->tenant, request->params[0]);
    } else {
        json_begin_object(&op->reply, NULL);
        json_put_text(&op->reply, "name", request->params[0]);
        json_end_object(&op->reply);
    }
}

static void run_delete(struct txn *txn, struct op *op)
{
    static const struct op_kind confirm_kind = { .run = run_confirm_deletion };
    struct queue_change *input = INPUT_OF(queue_change, op);
    struct request *request = request_of(op);
    const char *name = request->params[0];
    const struct queue_row *row = queue_store_find(txn, request->caller->tenant, name, DB_LOCK);

    if (row == NULL) {
        err_set(&op->err, RC_NOT_FOUND, "there is no queue %s", name);
        return;
    }
    if (check_unused(txn, request) != RC_OK)
        return;

    jobs_delete_queue(op->context, txn, row);
    record_action(txn, request, "delete");
    input->forgotten_at_ms = clock_steady_ms() + (db_is_shared(txn->db) ? 2 * QUEUE_CACHE_MS : 0);
    txn_continue(op, &confirm_kind);
}

const struct route queue_routes[] = {
    { "GET", "/v1/queues", MAY_READ, .read = page_read_by_name, .kind = OP_READ(run_list) },
    { "GET", "/v1/queues/{queue}", MAY_READ, .read = route_read_queue, .kind = OP_READ(run_get) },
    { "DELETE", "/v1/queues/{queue}", MAY_ERASE, .read = read_change,
      .kind = OP_WRITE(run_delete) },
    { "POST", "/v1/queues/{queue}/pause", MAY_PAUSE, .read = read_pause,
      .kind = OP_WRITE(run_pause_or_resume), .urgency = URGENCY_VITAL },
    { "POST", "/v1/queues/{queue}/resume", MAY_PAUSE, .read = read_change,
      .kind = OP_WRITE(run_pause_or_resume), .urgency = URGENCY_VITAL },
    { 0 },
};
