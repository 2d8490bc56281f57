/* The routes that show collectors, ask for a flush, and retry or dismiss rejects. */
#include "features/collectors/collectors.h"

#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/api/page.h"
#include "core/rejects/routes.h"

static void put_collector(struct txn *txn, struct buf *out, const struct collector *collector)
{
    struct counts counts = collector_counts(txn, collector);
    const struct flush_state *state = flush_state_read(txn, collector, DB_NO_LOCK);
    const struct record *oldest = list_first(records_oldest(txn, collector, 1));

    json_begin_object(out, NULL);
    json_put_text(out, "name", collector->name);
    json_begin_object(out, "counts");
    json_put_int(out, "buffered", counts.of[RECORDS_BUFFERED]);
    json_put_int(out, "written", counts.of[RECORDS_WRITTEN]);
    json_put_int(out, "filtered", counts.of[RECORDS_FILTERED]);
    json_put_int(out, "rejected", rejects_count(txn, rejects_of_collector(collector)));
    json_end_object(out);
    json_put_time(out, "oldest_at", oldest != NULL ? oldest->received_at : 0);
    json_put_time(out, "flushed_at", state->flushed_at);
    json_put_text(out, "error", state->error);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct collectors *collectors = AS_FEATURE(collectors, op->context);

    page_begin(&op->reply);
    LIST_EACH (struct collector, collector, &collectors->all) {
        if (strcmp(collector->tenant, request_of(op)->caller->tenant) == 0)
            put_collector(txn, &op->reply, collector);
    }
    page_end(&op->reply, NULL);
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct collector *collector = route_find_collector(request_of(op));

    if (collector != NULL)
        put_collector(txn, &op->reply, collector);
}

static void request_flush(struct txn *txn, const struct collector *collector)
{
    struct flush_state *state = flush_state_read(txn, collector, DB_LOCK);

    state->requested_at = txn->now_ms;
    flush_state_save(txn, state);
    txn_signal(txn, collector_wait_key(collector), 0);
}

static void run_flush(struct txn *txn, struct op *op)
{
    const struct collector *collector = route_find_collector(request_of(op));

    if (collector == NULL)
        return;
    request_flush(txn, collector);
    put_collector(txn, &op->reply, collector);
}

static void run_force(struct txn *txn, struct op *op)
{
    const struct collector *collector = route_find_collector(request_of(op));

    if (collector == NULL)
        return;

    struct flush_state *state = flush_state_read(txn, collector, DB_LOCK);
    struct action action = action_by(txn, request_of(op), "force", NULL);

    if (state->error == NULL) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "the collector has no flush that is failing");
        return;
    }
    state->is_forced = true;
    flush_state_save(txn, state);
    action.subject = collector->buffer.subject;
    actions_record(txn, action);
    put_collector(txn, &op->reply, collector);
}

/* A source's rejects are skipped, as they never passed `where` or the check of their keys. */
static struct list buffer_again(void *context, const void *subject, struct txn *txn,
                                const struct list *rejects)
{
    struct list taken = list_in(txn->arena);
    struct list records = list_in(txn->arena);

    (void)context;
    request_flush(txn, subject);
    LIST_EACH (struct reject, reject, rejects) {
        if (reject->method != NULL)
            continue;
        list_append(&records, record_new(txn, txn_new_id(txn), reject->data));
        list_append(&taken, reject);
    }
    records_add(txn, subject, &records);
    return taken;
}

/* A route checks its fields first, so the collector may still turn out not to exist. */
static struct reject_owner reject_owner_in_path(const struct request *request)
{
    return (struct reject_owner){
        request->caller->tenant, arena_printf(request->arena, "collectors/%s", request->params[0])
    };
}

static void read_rejects(struct request *request, struct fields *query)
{
    rejects_read_list(request, query, reject_owner_in_path(request));
    fields_close(query);
    route_find_collector(request);
}

static void read_reject_action(struct request *request, struct fields *body, reject_retrier *take)
{
    const struct collectors *collectors = AS_FEATURE(collectors, request->op.context);

    rejects_read_retry(
        request, body, reject_owner_in_path(request), take,
        collectors_find(&collectors->all, request->caller->tenant, request->params[0]));
    fields_close(body);
    route_find_collector(request);
}

static void read_retry(struct request *request, struct fields *body)
{
    read_reject_action(request, body, buffer_again);
}

static void read_dismissal(struct request *request, struct fields *body)
{
    read_reject_action(request, body, NULL);
}

const struct route collector_routes[] = {
    { "GET", "/v1/collectors", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { "GET", "/v1/collectors/{name}", MAY_READ, .kind = OP_READ(run_get) },
    { "POST", "/v1/collectors/{name}/flush", MAY_POST, .kind = OP_WRITE(run_flush),
      .allows_sources = true },
    { "POST", "/v1/collectors/{name}/force", MAY_RETRY, .kind = OP_WRITE(run_force) },
    { "GET", "/v1/collectors/{name}/rejects", MAY_READ, .read = read_rejects },
    { "POST", "/v1/collectors/{name}/rejects/retry", MAY_RETRY, .read = read_retry },
    { "POST", "/v1/collectors/{name}/rejects/dismiss", MAY_RETRY, .read = read_dismissal },
    { 0 },
};
