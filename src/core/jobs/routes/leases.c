/* The route by which workers pull jobs. */
#include "core/jobs/routes/routes.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "core/jobs/lease_set.h"
#include "core/jobs/runner/report.h"
#include "core/jobs/view.h"

#define MAX_JOBS_PER_LEASE 1000
#define LONGEST_POLL_MS MINUTE_MS

struct lease_request {
    size_t max;
    int64_t lease_ms;
    struct worker_row worker;
    bool is_idle;      /* the worker says that it is running no job */
    struct report ack; /* of its last job, if that has a token */
    struct reports reports;
    struct op ack_op;
    struct list granted; /* valid during one run */
};

static const struct op_kind report_and_lease_kind;

static void read_ack(struct request *request, struct fields *body, struct lease_request *input)
{
    struct fields ack;

    fields_open_child(&ack, body, "ack");
    input->ack = (struct report){
        .verb = REPORT_ACK,
        .job_id = request_parse_id(fields_text(&ack, "id", NUMBER_MAX_SIZE)),
        .token = request_parse_id(fields_text(&ack, "token", NUMBER_MAX_SIZE)),
    };
    if (ack.present_count > 0) {
        fields_require(&ack, "id");
        fields_require(&ack, "token");
    }
    fields_close(&ack);

    input->reports.tenant = request->caller->tenant;
    input->reports.items = list_of(request->arena, &input->ack);
    input->ack_op =
        (struct op){ .context = request->op.context, OP_INPUT(reports, &input->reports) };
}

static void read_lease(struct request *request, struct fields *body)
{
    struct lease_request *input = NEW_INPUT(lease_request, request);

    route_read_queue(request, body);
    if (!fields_ok(body))
        return;

    const struct queue *queue =
        jobs_queue(request->op.context, request->caller->tenant, request->params[0]);

    input->max = (size_t)fields_int(body, "max", 1, MAX_JOBS_PER_LEASE, 1);
    input->lease_ms = fields_duration(body, "lease", 1, LONGEST_LEASE_MS, queue->timeout_ms);
    request_allow_wait(request, fields_duration(body, "wait", 0, LONGEST_POLL_MS, 0));
    request->op.weight = input->max;
    input->worker = worker_registry_read(request, body);
    input->is_idle = fields_bool(body, "idle", false);
    if (input->is_idle && *input->worker.name == '\0')
        fields_refuse(body, "idle", "needs \"worker\", a name that no other worker has");
    read_ack(request, body, input);
    if (input->is_idle || input->ack.token != 0)
        request->op.kind = &report_and_lease_kind;

    if (fields_ok(body) && queue->url != NULL) {
        err_coded(body->err, RC_CONFLICT, "queue_is_pushed",
                  "the queue %s has a url in the settings, so bida pushes its jobs and workers "
                  "cannot lease them",
                  queue->name);
    }
}

static void grant(struct lease_set *set, struct op *op)
{
    struct lease_request *input = INPUT_OF(lease_request, op);
    size_t bytes = 0;

    input->granted = list_in(set->txn->arena);

    /* A job leased to a closed connection would lose an attempt and a whole lease's time. */
    if (lease_set_peek(set) != NULL && op->has_waited && op->is_abandoned != NULL &&
        op->is_abandoned(op)) {
        op->wait_until_ms = 0;
        return;
    }

    while (input->granted.count < input->max && bytes < REPLY_SOFT_LIMIT &&
           lease_set_peek(set) != NULL) {
        struct job *job = lease_set_take(set, input->lease_ms);

        job->worker_id = input->worker.id;
        bytes += job_leased_size(job);
        list_append(&input->granted, job);
    }
}

static void put_leases(struct buf *out, const struct lease_request *input)
{
    json_begin_object(out, NULL);
    if (input->ack.token != 0)
        json_put_bool(out, "acked", input->ack.is_accepted);
    json_begin_array(out, "items");
    LIST_EACH (struct job, job, &input->granted) {
        json_begin_object(out, NULL);
        job_view_put_work(out, job);
        json_put_id(out, "token", job->token);
        json_put_time(out, "lease_expires_at", job->wake_at);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void lease_from_queue(struct txn *txn, const struct list *ops)
{
    const struct request *first = list_first(*ops);
    const char *tenant = first->caller->tenant;
    const char *queue = first->params[0];
    size_t wanted = 0;
    struct lease_set set;

    LIST_EACH (struct op, op, ops)
        wanted += op->weight;

    lease_set_open(&set, first->op.context, txn, tenant, queue, wanted);
    LIST_EACH (struct op, op, ops)
        grant(&set, op);
    lease_set_load_payloads(&set);

    int64_t delay_ms = lease_set_close(&set);
    bool was_cut_short = set.taken_bytes >= LEASE_SET_MAX_BYTES && !txn->is_stopping;

    LIST_EACH (struct op, op, ops) {
        const struct lease_request *input = INPUT_OF(lease_request, op);

        lease_set_extend_wait(&set, op);
        if (input->granted.count == 0 && (txn_may_wait(txn, op) || was_cut_short))
            txn_wait(op, queue_wait_key(tenant, queue), delay_ms);
        else
            put_leases(&op->reply, input);
    }
}

/* All requests for one queue in a commit share one read of it. */
static void run_leases(struct txn *txn, const struct list *ops)
{
    struct map by_queue = map_in(txn->arena);
    struct list groups = list_in(txn->arena);
    struct list workers = list_in(txn->arena);
    const struct op *first = list_first(*ops);

    LIST_EACH (struct op, op, ops) {
        const struct request *request = request_of(op);
        struct queue_key buffer;
        struct slice key = queue_key(&buffer, request->caller->tenant, request->params[0]);
        struct list *group = map_get(&by_queue, key);

        if (group == NULL) {
            group = arena_alloc(txn->arena, sizeof *group);
            *group = list_in(txn->arena);
            map_put(&by_queue, key, group);
            list_append(&groups, group);
        }
        list_append(group, op);
        list_append(&workers, &INPUT_OF(lease_request, op)->worker);
    }

    LIST_EACH (struct list, group, &groups)
        lease_from_queue(txn, group);
    worker_registry_note(&AS_FEATURE(jobs, first->context)->workers, txn, &workers);
}

static const struct op_kind lease_kind = { .stage = STAGE_LEASE, .run_all = run_leases };

/* A lease whose reply was lost must not cost its job an attempt. */
static void return_undelivered(struct jobs *jobs, struct txn *txn, const struct worker_row *worker)
{
    struct list found = job_store_fetch(txn, job_store_ids_of_worker(txn, worker->id), DB_LOCK);
    struct list returned = list_in(txn->arena);

    LIST_EACH (struct job, job, &found) {
        if (job->state == JOB_RUNNING && job->worker_id == worker->id) {
            job_return(job, moment_of(txn));
            list_append(&returned, job);
        }
    }
    jobs_save(jobs, txn, &returned);
}

static void run_deferred_leases(struct txn *txn, void *ops)
{
    run_leases(txn, ops);
}

/* This runs with the reports, as jobs must be locked before their groups. The leases follow in the
 * same commit. */
static void run_reports_then_leases(struct txn *txn, const struct list *ops)
{
    struct list *leases = arena_alloc(txn->arena, sizeof *leases);
    struct list acks = list_in(txn->arena);

    *leases = list_in(txn->arena);
    LIST_EACH (struct op, op, ops) {
        struct lease_request *input = INPUT_OF(lease_request, op);

        list_append(leases, op);
        if (input->ack.token != 0 && !op->has_run)
            list_append(&acks, &input->ack_op);
    }
    if (acks.count > 0)
        report_kind.run_all(txn, &acks);

    LIST_EACH (struct op, op, ops) {
        const struct lease_request *input = INPUT_OF(lease_request, op);

        if (input->is_idle && !op->has_run)
            return_undelivered(op->context, txn, &input->worker);
    }
    txn_defer(txn, STAGE_LEASE, run_deferred_leases, leases);
}

static const struct op_kind report_and_lease_kind = { .run_all = run_reports_then_leases };

const struct route lease_routes[] = {
    { "POST", "/v1/queues/{queue}/leases", MAY_WORK, .read = read_lease, .kind = &lease_kind,
      .urgency = URGENCY_VITAL },
    { 0 },
};
