/* Leases jobs to workers that pull. All requests for one queue in a commit share one read. */
#include "core/jobs/routes/routes.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "core/jobs/lease_set.h"
#include "core/jobs/view.h"

#define MAX_JOBS_PER_LEASE 1000
#define LONGEST_POLL_MS MINUTE_MS

struct lease_request {
    size_t max;
    int64_t lease_ms;
    struct list granted; /* valid during one run */
};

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

    if (fields_ok(body) && queue->url != NULL) {
        err_coded(body->err, RC_CONFLICT, "queue_is_pushed",
                  "the queue %s has a url in the settings, so bida pushes its jobs", queue->name);
    }
}

/* A job that is leased to a closed connection would lose an attempt and a whole lease's time. */
static bool has_disconnected(const struct op *op)
{
    return op->has_waited && op->is_abandoned != NULL && op->is_abandoned(op);
}

static void grant(struct lease_set *set, struct op *op)
{
    struct lease_request *input = INPUT_OF(lease_request, op);
    size_t bytes = 0;

    input->granted = list_in(set->txn->arena);
    if (lease_set_peek(set) != NULL && has_disconnected(op)) {
        op->wait_until_ms = 0;
        return;
    }

    while (input->granted.count < input->max && bytes < REPLY_SOFT_LIMIT &&
           lease_set_peek(set) != NULL) {
        struct job *job = lease_set_take(set, input->lease_ms);

        bytes += (size_t)job->payload_size;
        list_append(&input->granted, job);
    }
}

static void answer(struct buf *out, const struct list *granted)
{
    json_begin_object(out, NULL);
    json_begin_array(out, "items");
    LIST_EACH (struct job, job, granted) {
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

        if (input->granted.count == 0 && (txn_may_wait(txn, op) || was_cut_short))
            txn_wait(op, queue_wait_key(tenant, queue), delay_ms);
        else
            answer(&op->reply, &input->granted);
    }
}

static void run_leases(struct txn *txn, const struct list *ops)
{
    struct map by_queue = map_in(txn->arena);
    struct list groups = list_in(txn->arena);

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
    }

    LIST_EACH (struct list, group, &groups)
        lease_from_queue(txn, group);
}

static const struct op_kind lease_kind = { .stage = STAGE_LEASE, .run_all = run_leases };

const struct route lease_routes[] = {
    { "POST", "/v1/queues/{queue}/leases", MAY_WORK, .read = read_lease, .kind = &lease_kind,
      .urgency = URGENCY_VITAL },
    { 0 },
};
