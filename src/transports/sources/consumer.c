/* Each source has a thread, which connects, fetches a batch, commits it, acks it, and repeats. */
#include <stdio.h>

#include "base/crypto.h"
#include "base/os/thread.h"
#include "base/text/text.h"
#include "transports/sources/internal.h"

#define FULL_PAUSE_MS SECOND_MS

/* This many failures take about eight seconds. A broker's restart is not worth an alert. */
#define FAILURES_BEFORE_ALERT 6

struct source_item *source_batch_add(struct source_batch *batch, struct slice body)
{
    struct source_item *item = arena_zalloc(batch->items.arena, sizeof *item);

    item->body = arena_copy(batch->items.arena, body.data != NULL ? body : slice_of(""));
    list_append(&batch->items, item);
    return item;
}

struct consumer_status consumer_status(const struct consumer *consumer)
{
    pthread_mutex_lock(&consumer->sources->lock);

    struct consumer_status status = consumer->status;

    pthread_mutex_unlock(&consumer->sources->lock);
    return status;
}

static void set_state(struct consumer *consumer, enum consumer_state state, const char *error)
{
    if (state == consumer->status.state && strcmp(error, consumer->status.error) == 0)
        return;

    struct arena *arena = arena_new();

    if (state == CONSUMER_RUNNING)
        log_line(LOG_INFO, "source is running name=%s", consumer->source->name);
    else
        log_line(LOG_WARN, "source is waiting name=%s cause=%s", consumer->source->name,
                 log_quote(arena, error));
    arena_free(arena);

    pthread_mutex_lock(&consumer->sources->lock);
    if (state != consumer->status.state)
        consumer->status.since = clock_wall_ms();
    consumer->status.state = state;
    snprintf(consumer->status.error, sizeof consumer->status.error, "%s", error);
    pthread_mutex_unlock(&consumer->sources->lock);
}

static void report_outage(struct consumer *consumer, const char *error)
{
    struct outage outage = { consumer->source, error };
    struct op op = { .kind = &outage_kind,
                     .context = consumer->sources,
                     OP_INPUT(outage, &outage) };

    consumer->may_have_alert =
        engine_call(consumer->sources->engine, &op) != RC_OK || error != NULL;
}

static enum rc commit_batch(struct consumer *consumer, struct source_commit *commit,
                            struct err *err)
{
    struct arena *arena = commit->batch.items.arena;
    struct op op = { .kind = &source_commit_kind,
                     .context = consumer->sources,
                     OP_INPUT(source_commit, commit) };

    commit->source = consumer->source;
    commit->version = consumer->version;
    commit->may_overfill = consumer->is_draining;
    commit->connection_id = consumer->connection == NULL ? 0 : consumer->connection_id;
    commit->requests = list_in(arena);
    LIST_EACH (struct source_item, item, &commit->batch.items)
        list_append(&commit->requests,
                    translate(arena, consumer->sources->router, consumer->source, item));
    op.weight = commit->requests.count;
    op.urgency = URGENCY_BULK;

    enum rc rc = engine_call(consumer->sources->engine, &op);

    *err = op.err;
    return rc;
}

static void forget_full_paths(struct consumer *consumer)
{
    if (consumer->full_paths.arena != NULL)
        arena_free(consumer->full_paths.arena);
    consumer->full_paths = (struct list){ 0 };
}

/* Returns whether the source can go on without the requests for `path`, which may be NULL. */
static bool skip_for_now(struct consumer *consumer, const char *path, const struct err *err)
{
    if (!consumer->source->type->has_requests || path == NULL ||
        !text_is_name(path, KIB, "/-_.:%")) /* so that it is safe in SQL */
        return false;

    LIST_EACH (const char, skipped, &consumer->full_paths) {
        if (strcmp(skipped, path) == 0)
            return false; /* the source cannot tell them apart */
    }
    if (consumer->full_paths.arena == NULL)
        consumer->full_paths = list_in(arena_new());
    list_append(&consumer->full_paths, arena_strdup(consumer->full_paths.arena, path));
    consumer->full_until_ms = clock_steady_ms() + FULL_PAUSE_MS;
    set_state(consumer, CONSUMER_PAUSED, err->detail);
    return true;
}

/* Commits the batch and acks it. If another node committed first, that node's batch is acked
 * instead, and this one stays in the source to be fetched again. */
static enum rc commit_and_ack(struct consumer *consumer, struct source_batch batch, struct err *err)
{
    const struct source_type *type = consumer->source->type;
    struct source_commit commit = { .batch = batch };
    enum rc rc = commit_batch(consumer, &commit, err);

    if (rc == RC_TOO_MANY && skip_for_now(consumer, commit.full_path, err))
        return RC_OK;
    if (rc != RC_OK && rc != RC_CONFLICT)
        return rc;
    consumer->version = commit.stored_version;
    consumer->has_stored_token = commit.stored_token != NULL;
    return commit.stored_token == NULL ? RC_OK
                                       : type->ack(consumer->connection, commit.stored_token, err);
}

static void disconnect(struct consumer *consumer)
{
    if (consumer->connection != NULL)
        consumer->source->type->close(consumer->connection);
    consumer->connection = NULL;
    consumer->is_draining = false;
}

static enum rc connect_when_there_is_room(struct consumer *consumer, struct source_batch empty,
                                          struct err *err)
{
    const struct source *source = consumer->source;
    struct source_commit probe = { .batch = empty };

    /* A broker sends as soon as it is asked. If the target is full, it would all go back. */
    if (!source->type->has_durable_tokens && commit_batch(consumer, &probe, err) != RC_OK)
        return err->rc;

    consumer->version = UNKNOWN_VERSION;
    consumer->connection_id = crypto_random() | 1;
    consumer->connection = source->type->open(source, err);
    if (consumer->connection == NULL)
        return RC_UNAVAILABLE;
    return source->type->has_durable_tokens ? commit_and_ack(consumer, empty, err) : RC_OK;
}

static enum rc consume_batch(struct consumer *consumer, struct arena *arena, struct err *err)
{
    if (clock_steady_ms() >= consumer->full_until_ms)
        forget_full_paths(consumer);

    const struct source_type *type = consumer->source->type;
    struct source_batch batch = { .items = list_in(arena), .skipped_paths = consumer->full_paths };
    enum rc rc =
        consumer->connection == NULL ? connect_when_there_is_room(consumer, batch, err) : RC_OK;

    if (rc == RC_OK)
        rc = type->fetch(consumer->connection, &batch, err);
    if (rc != RC_OK)
        return rc;

    /* An old ack token is cleared, because a table that is emptied may reuse its ids. */
    if (batch.items.count > 0 || consumer->has_stored_token) {
        rc = commit_and_ack(consumer, batch, err);
        if (rc != RC_TOO_MANY || type->pause == NULL)
            return rc;

        /* The target is full, but what the source has already sent is still stored. A quorum queue
         * counts each time that a message is handed back, and in the end drops it. */
        consumer->is_draining = true;
        rc = type->pause(consumer->connection, err);
        return rc == RC_OK ? commit_and_ack(consumer, batch, err) : rc;
    }

    if (consumer->is_draining)
        disconnect(consumer);
    else
        stopper_pause(consumer->sources->stopper, consumer->source->poll_ms);
    return RC_OK;
}

/* Disconnecting hands back what has not been stored, so the broker does not wait for acks. */
static void back_off(struct consumer *consumer, enum rc rc, const struct err *err)
{
    bool is_full = rc == RC_TOO_MANY;

    disconnect(consumer);
    set_state(consumer, is_full ? CONSUMER_PAUSED : CONSUMER_FAILING, err->detail);
    if (!is_full && ++consumer->failures == FAILURES_BEFORE_ALERT)
        report_outage(consumer, err->detail);
    stopper_pause(consumer->sources->stopper,
                  is_full ? FULL_PAUSE_MS : reconnect_pause_ms(consumer->failures));
}

static void *run(void *context)
{
    struct consumer *consumer = context;

    while (!consumer->sources->stopper->is_set) {
        struct arena *arena = arena_new();
        struct err err = { .rc = RC_OK };

        consumer->sources->stopper->busy_count++;

        enum rc rc = consume_batch(consumer, arena, &err);

        consumer->sources->stopper->busy_count--;
        arena_free(arena);
        if (rc != RC_OK) {
            back_off(consumer, rc, &err);
            continue;
        }
        consumer->failures = 0;
        if (consumer->full_paths.count == 0)
            set_state(consumer, CONSUMER_RUNNING, "");
        if (consumer->may_have_alert)
            report_outage(consumer, NULL);
    }
    disconnect(consumer);
    forget_full_paths(consumer);
    return NULL;
}

void sources_init(void *self, struct node *node)
{
    struct sources *sources = AS_FEATURE(sources, self);

    sources->engine = node->engine;
    sources->alerts = node->alerts;
    sources->router = &node->router;
    sources->stopper = &node->stopper;
    sources->consumers = list_in(node->arena);
    pthread_mutex_init(&sources->lock, NULL);

    LIST_EACH (struct source, source, &sources->all) {
        struct consumer *consumer = arena_alloc(sources->consumers.arena, sizeof *consumer);

        *consumer = (struct consumer){
            .sources = sources,
            .source = source,
            .status.state = node->is_paused ? CONSUMER_PAUSED : CONSUMER_CONNECTING,
            .status.since = clock_wall_ms(),
            .may_have_alert = true, /* from before a restart */
        };
        list_append(&sources->consumers, consumer);
    }
}

void sources_start(void *self)
{
    struct sources *sources = AS_FEATURE(sources, self);

    if (sources->alerts->jobs->is_paused)
        return;
    LIST_EACH (struct consumer, consumer, &sources->consumers)
        consumer->thread = thread_start("bida-source", run, consumer);
    sources->has_started = true;
}

void sources_stop(void *self)
{
    const struct sources *sources = AS_FEATURE(sources, self);

    for (size_t i = 0; sources->has_started && i < sources->consumers.count; i++)
        pthread_join(((struct consumer *)sources->consumers.items[i])->thread, NULL);
}
