/* Plugs collectors into the server, and has the functions that their parts share. */
#include "features/collectors/collectors.h"

#define RETRY_AFTER_MS (5 * SECOND_MS)

const struct collector *route_find_collector(struct request *request)
{
    const struct collectors *collectors = AS_FEATURE(collectors, request->op.context);
    const struct collector *collector =
        collectors_find(&collectors->all, request->caller->tenant, request->params[0]);

    if (collector == NULL && request->op.err.rc == RC_OK)
        err_set(&request->op.err, RC_NOT_FOUND, "the settings have no collector %.100s",
                request->params[0]);
    return collector;
}

enum rc collector_check_room(struct txn *txn, const struct collector *collector, struct err *err)
{
    for (; collector != NULL; collector = collector->follower) {
        if (collector_counts(txn, collector).of[RECORDS_BUFFERED] < collector->backlog)
            continue;
        err_coded(err, RC_TOO_MANY, "backlog_full",
                  "the collector %s has reached its backlog limit of %" PRId64
                  " records; try again when its sink has caught up",
                  collector->name, collector->backlog);
        err->retry_after_ms = RETRY_AFTER_MS;
        return RC_TOO_MANY;
    }
    return RC_OK;
}

void collector_add_records(struct txn *txn, const struct collector *collector,
                           const struct list *records)
{
    struct list copies = list_in(txn->arena);

    records_add(txn, collector, records);
    if (collector->follower == NULL)
        return;

    LIST_EACH (struct record, record, records)
        list_append(&copies, record_new(txn, txn_new_id(txn), record->data));
    records_add(txn, collector->follower, &copies);
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    static const char *const states[] = { "buffered", "written", "filtered", "rejected" };
    const struct collectors *collectors = AS_FEATURE(collectors, context);
    const char *name = "bida_collector_records";

    metrics_describe(out, name, "gauge", "A collector's records; written and filtered only rise.");
    LIST_EACH (struct collector, collector, &collectors->all) {
        struct counts counts = collector_counts(txn, collector);

        counts.of[COUNT_OF(states) - 1] = rejects_count(txn, rejects_of_collector(collector));
        for (size_t i = 0; i < COUNT_OF(states); i++) {
            metrics_put(out, name,
                        LABELS("tenant", collector->tenant, "collector", collector->name, "state",
                               states[i]),
                        (double)counts.of[i]);
        }
    }

    metrics_describe(out, "bida_sink_up", "gauge", "1, or 0 while a collector's sink is failing.");
    LIST_EACH (struct collector, collector, &collectors->all) {
        metrics_put(out, "bida_sink_up",
                    LABELS("tenant", collector->tenant, "collector", collector->name),
                    flush_state_read(txn, collector, DB_NO_LOCK)->error == NULL);
    }
}

static enum rc check_room(struct txn *txn, const struct buffer *buffer, struct err *err)
{
    return collector_check_room(txn, (const struct collector *)buffer, err);
}

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct collectors *collectors = AS_FEATURE(collectors, self);

    collectors->all = list_in(file->root.arena);
    fields_each(&file->root, "collectors", collector_read, &collectors->all);
    LIST_EACH (struct collector, collector, &collectors->all) {
        const char *subject = arena_printf(node->arena, "collectors/%s", collector->name);
        const char *path = arena_printf(node->arena, "/v1/%s/records", subject);

        collector->buffer = (struct buffer){ collector->tenant, subject, path, check_room };
        if (!collector->is_follower)
            list_append(&node->buffers, &collector->buffer);
    }
}

static void init(void *self, struct node *node)
{
    struct collectors *collectors = AS_FEATURE(collectors, self);

    collectors->jobs = node->jobs;
    collectors->alerts = node->alerts;
    collectors->stopper = &node->stopper;
    collectors->flushers = list_in(node->arena);
}

const struct feature collectors_feature = {
    .name = "collectors",
    .size = sizeof(struct collectors),
    .settings = collector_settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(record_routes, collector_routes),
    .write_metrics = write_metrics,
    .erasers = record_erasers,
    .secure_restored = collectors_secure_restored,
    .start = flushers_start,
    .stop = flushers_stop,
};
