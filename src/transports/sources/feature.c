/* This plugs sources into the server, with the routes that list them and handle their rejects. */
#include "base/json/write.h"
#include "core/api/page.h"
#include "core/engine/counters.h"
#include "core/rejects/routes.h"
#include "transports/sources/internal.h"

static const char *const state_names[CONSUMER_STATE_COUNT] = {
    [CONSUMER_CONNECTING] = "connecting",
    [CONSUMER_RUNNING] = "running",
    [CONSUMER_PAUSED] = "paused",
    [CONSUMER_FAILING] = "failing",
};

static void put_source(struct txn *txn, struct buf *out, const struct consumer *consumer)
{
    const struct source *source = consumer->source;
    struct consumer_status status = consumer_status(consumer);

    json_begin_object(out, NULL);
    json_put_text(out, "name", source->name);
    json_put_text(out, "type", source->type->name);
    json_put_text(out, "into", source->into);
    json_put_text(out, "state", state_names[status.state]);
    json_put_date(out, "since", status.since);
    json_put_text(out, "error", *status.error == '\0' ? NULL : status.error);
    json_begin_object(out, "counts");
    json_put_int(out, "received",
                 counters_read(txn, SOURCE_COUNTS, source->caller.tenant, source->name).of[0]);
    json_put_int(out, "rejected", rejects_count(txn, source_reject_owner(txn->arena, source)));
    json_end_object(out);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct sources *sources = AS_FEATURE(sources, op->context);

    page_begin(&op->reply);
    LIST_EACH (struct consumer, consumer, &sources->consumers) {
        if (strcmp(consumer->source->caller.tenant, request_of(op)->caller->tenant) == 0)
            put_source(txn, &op->reply, consumer);
    }
    page_end(&op->reply, NULL);
}

/* Each reject is read again under the current settings. If it fails again, it is a new reject. */
static struct list retry_rejects(void *context, const void *subject, struct txn *txn,
                                 const struct list *rejects)
{
    const struct sources *sources = AS_FEATURE(sources, context);
    struct source_commit commit = { .source = subject,
                                    .batch.items = list_in(txn->arena),
                                    .requests = list_in(txn->arena) };
    struct err full;

    LIST_EACH (struct reject, reject, rejects) {
        struct source_item *item = source_batch_add(&commit.batch, reject->data);

        if (commit.source->target == INTO_ANYTHING) {
            item->method = reject->method;
            item->path = reject->path;
        }
        list_append(&commit.requests, translate(txn->arena, sources->router, commit.source, item));
    }
    return source_commit_apply(sources, txn, &commit, &full) == RC_OK ? *rejects
                                                                      : list_in(txn->arena);
}

/* The source is NULL if the settings have no such source. */
static const struct source *source_in_path(const struct request *request,
                                           struct reject_owner *owner)
{
    const struct sources *sources = AS_FEATURE(sources, request->op.context);
    const struct source *source =
        sources_find(&sources->all, request->caller->tenant, request->params[0]);

    *owner =
        source != NULL ? source_reject_owner(request->arena, source) : (struct reject_owner){ 0 };
    return source;
}

/* As on every route, a fault in the fields is reported before a record that is missing. */
static void require_source(struct request *request, struct fields *fields,
                           const struct source *source)
{
    if (fields_close(fields) == RC_OK && source == NULL)
        err_set(fields->err, RC_NOT_FOUND, "the settings have no source %.100s",
                request->params[0]);
}

static void read_rejects(struct request *request, struct fields *query)
{
    struct reject_owner owner;
    const struct source *source = source_in_path(request, &owner);

    rejects_read_list(request, query, owner);
    require_source(request, query, source);
}

static void read_reject_action(struct request *request, struct fields *body, reject_retrier *take)
{
    struct reject_owner owner;
    const struct source *source = source_in_path(request, &owner);

    rejects_read_retry(request, body, owner, take, source);
    require_source(request, body, source);

    /* The collector also owns the rejects of its sink and of other sources. */
    if (fields_ok(body) && source != NULL && source->buffer != NULL)
        err_coded(body->err, RC_CONFLICT, "wrong_state",
                  "this source's rejects are kept by its collector; see /v1/%s/rejects",
                  source->into);
}

static void read_retry(struct request *request, struct fields *body)
{
    read_reject_action(request, body, retry_rejects);
}

static void read_dismissal(struct request *request, struct fields *body)
{
    read_reject_action(request, body, NULL);
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct sources *sources = AS_FEATURE(sources, context);

    metrics_describe(out, "bida_source_items_total", "counter", "Items taken from a source.");
    LIST_EACH (struct consumer, consumer, &sources->consumers) {
        const char *tenant = consumer->source->caller.tenant;
        const char *name = consumer->source->name;

        metrics_put(out, "bida_source_items_total", LABELS("tenant", tenant, "source", name),
                    (double)counters_read(txn, SOURCE_COUNTS, tenant, name).of[0]);
    }

    metrics_describe(out, "bida_source_rejects", "gauge", "Those that were refused, and are kept.");
    LIST_EACH (struct consumer, consumer, &sources->consumers) {
        const struct source *source = consumer->source;

        metrics_put(out, "bida_source_rejects",
                    LABELS("tenant", source->caller.tenant, "source", source->name),
                    (double)rejects_count(txn, source_reject_owner(txn->arena, source)));
    }

    metrics_describe(out, "bida_source_up", "gauge",
                     "1 while this node is taking from the source.");
    LIST_EACH (struct consumer, consumer, &sources->consumers) {
        metrics_put(
            out, "bida_source_up",
            LABELS("tenant", consumer->source->caller.tenant, "source", consumer->source->name),
            consumer_status(consumer).state == CONSUMER_RUNNING);
    }
}

static const struct route routes[] = {
    { "GET", "/v1/sources", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { "GET", "/v1/sources/{name}/rejects", MAY_READ, .read = read_rejects },
    { "POST", "/v1/sources/{name}/rejects/retry", MAY_RETRY, .read = read_retry },
    { "POST", "/v1/sources/{name}/rejects/dismiss", MAY_RETRY, .read = read_dismissal },
    { 0 },
};

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct sources *sources = AS_FEATURE(sources, self);

    sources->all = sources_read_settings(&file->root, &node->buffers);
    LIST_EACH (struct source, source, &sources->all)
        node_check_tenant(node, source->caller.tenant, "the source", source->name);
}

const struct feature sources_feature = {
    .name = "sources",
    .size = sizeof(struct sources),
    .settings = source_settings,
    .configure = configure,
    .init = sources_init,
    .routes = ROUTE_TABLES(routes),
    .write_metrics = write_metrics,
    .start = sources_start,
    .stop = sources_stop,
};
