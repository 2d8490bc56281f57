#include "core/engine/counters.h"
#include "messages/records/message.h"
#include "transports/sources/internal.h"

struct source_row {
    const char *name;
    int64_t version;
    const char *ack_token;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct source_row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct source_row, version, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("receipt", struct source_row, ack_token, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_sources", struct source_row, columns);

static struct source_row *lock_row(struct txn *txn, const struct source *source)
{
    const char *name = arena_printf(txn->arena, "%s %s", source->caller.tenant, source->name);
    struct list only = list_of(txn->arena, name);
    struct map locked = db_lock_named(txn->db, txn->arena, &table, &only);

    return map_get(&locked, slice_of(name));
}

struct reject_owner source_reject_owner(struct arena *arena, const struct source *source)
{
    if (source->buffer != NULL)
        return (struct reject_owner){ source->buffer->tenant, source->buffer->subject };
    return (struct reject_owner){ source->caller.tenant,
                                  arena_printf(arena, "sources/%s", source->name) };
}

static int64_t count_waiting(struct txn *txn, const struct source *source)
{
    const char *tenant = source->caller.tenant;
    int64_t count = 0;

    if (source->target == INTO_QUEUE)
        return counters_read(txn, JOB_COUNTS, tenant, source->queue).of[JOB_WAITING];
    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++)
        count += counters_read(txn, JOB_COUNTS, tenant, channels[channel]->queue).of[JOB_WAITING];
    return count;
}

static enum rc check_room(struct txn *txn, const struct source *source, struct err *err)
{
    if (source->target == INTO_COLLECTOR)
        return source->buffer->check_room(txn, source->buffer, err);
    if (source->target == INTO_ANYTHING || count_waiting(txn, source) < source->backlog)
        return RC_OK;
    return err_set(err, RC_TOO_MANY, "%s has reached its backlog limit of %" PRId64, source->into,
                   source->backlog);
}

/* Copies each request, as the commit may run again. Returns the operations of the valid ones. */
static struct list ops_of(struct txn *txn, const struct source_commit *commit, struct list *copies)
{
    struct list ops = list_in(txn->arena);

    LIST_EACH (struct request, request, &commit->requests) {
        struct request *copy = arena_alloc(txn->arena, sizeof *copy);

        *copy = *request;
        copy->arena = txn->arena;
        copy->op.reply = buf_in(txn->arena);
        copy->may_overfill = true;
        list_append(copies, copy);
        if (copy->op.err.rc == RC_OK)
            list_append(&ops, &copy->op);
    }
    return ops;
}

/* Returns the first request whose buffer is full, or NULL. */
static const struct request *find_full(struct txn *txn, const struct list *requests,
                                       struct err *err)
{
    const struct buffer *checked = NULL;

    LIST_EACH (struct request, request, requests) {
        if (request->op.err.rc != RC_OK || request->buffer == NULL || request->buffer == checked)
            continue;
        checked = request->buffer;
        if (checked->check_room(txn, checked, err) != RC_OK)
            return request;
    }
    return NULL;
}

static void store_rejects(const struct sources *sources, struct txn *txn,
                          const struct source_commit *commit, const struct list *requests)
{
    struct list rejects = list_in(txn->arena);

    for (size_t i = 0; i < requests->count; i++) {
        const struct request *request = requests->items[i];
        const struct source_item *item = list_at(&commit->batch.items, i);

        if (request->op.err.rc == RC_OK)
            continue;

        struct reject *reject = reject_new(txn, item->body, request->op.err.detail);

        reject->method = item->method != NULL ? item->method : "POST";
        reject->path = item->path != NULL ? item->path : commit->source->path;
        list_append(&rejects, reject);
    }
    rejects_add(sources->alerts, txn, source_reject_owner(txn->arena, commit->source), &rejects);
}

enum rc source_commit_apply(const struct sources *sources, struct txn *txn,
                            const struct source_commit *commit, struct err *err)
{
    struct list requests = list_in(txn->arena);
    struct list ops = ops_of(txn, commit, &requests);

    if (!commit->may_overfill && find_full(txn, &requests, err) != NULL)
        return err->rc;

    /* They run in arrival order and not by stage, as an outbox promises the order of its rows. */
    txn_run_in_order(txn, &ops);
    store_rejects(sources, txn, commit, &requests);
    return RC_OK;
}

static void run_source_commit(struct txn *txn, struct op *op)
{
    struct source_commit *commit = INPUT_OF(source_commit, op);
    const struct source *source = commit->source;
    struct source_row *row = source->type->has_durable_tokens ? lock_row(txn, source) : NULL;

    if (row != NULL && row->version != commit->version) {
        commit->stored_version = row->version;
        commit->stored_token = arena_strdup(commit->requests.arena, row->ack_token);
        err_set(&op->err, RC_CONFLICT, "another node has read from the source in the meantime");
        return;
    }
    if (!commit->may_overfill && check_room(txn, source, &op->err) != RC_OK)
        return;

    const struct request *full =
        commit->may_overfill ? NULL : find_full(txn, &commit->requests, &op->err);

    if (full != NULL) {
        commit->full_path = full->path;
        return;
    }

    bool may_repeat = source->max_unacked > 0 && commit->connection_id != 0;

    if (may_repeat && commit->requests.count == 0)
        redelivery_forget(txn, commit);

    struct source_commit fresh = may_repeat ? redelivery_filter(txn, commit) : *commit;

    fresh.may_overfill = true; /* it has been checked */
    REQUIRE(source_commit_apply(op->context, txn, &fresh, &op->err) == RC_OK);

    counters_change(txn, SOURCE_COUNTS, source->caller.tenant, source->name)->of[0] +=
        (int64_t)fresh.requests.count;
    commit->stored_token = commit->batch.ack_token;
    if (row != NULL) {
        struct list only = list_of(txn->arena, row);

        commit->stored_version = ++row->version;
        row->ack_token = commit->batch.ack_token;
        db_write(txn->db, &table, DB_UPDATE, &only);
    }
}

static void run_outage(struct txn *txn, struct op *op)
{
    const struct sources *sources = AS_FEATURE(sources, op->context);
    const struct outage *outage = INPUT_OF(outage, op);
    const struct source *source = outage->source;
    struct alert_draft draft = { .cause = { source->caller.tenant, "source_failing", source->name },
                                 .subject = source->name };

    lock_row(txn, source); /* so that two nodes raise one alert */
    if (outage->error == NULL) {
        alerts_resolve(txn, draft.cause);
        return;
    }
    draft.detail =
        arena_printf(txn->arena, "the source %s cannot be read: %s", source->name, outage->error);
    alerts_raise(sources->alerts, txn, draft);
}

const struct op_kind source_commit_kind = { .run = run_source_commit };
const struct op_kind outage_kind = { .run = run_outage };
