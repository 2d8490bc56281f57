/* A thread for each source: it connects, takes a haul, lands it, releases it, and goes on. */
#include "transports/sources/sources.h"

#include <stdio.h>

#include "base/crypto.h"
#include "base/os/thread.h"
#include "base/text/text.h"
#include "transports/sources/commit.h"
#include "transports/sources/translate.h"

#define FULL_PAUSE_MS SECOND_MS

/* About eight seconds of them; a broker's restart is not worth an alert. */
#define FAILURES_BEFORE_ALERT 6

struct pump_status pump_status(const struct pump *pump)
{
    pthread_mutex_lock(&pump->sources->lock);

    struct pump_status status = pump->status;

    pthread_mutex_unlock(&pump->sources->lock);
    return status;
}

static void set_state(struct pump *pump, enum pump_state state, const char *error)
{
    if (state == pump->status.state && strcmp(error, pump->status.error) == 0)
        return;

    struct arena *arena = arena_new();

    if (state == PUMP_RUNNING)
        log_line(LOG_INFO, "source is running name=%s", pump->source->name);
    else
        log_line(LOG_WARN, "source is waiting name=%s cause=%s", pump->source->name,
                 log_quote(arena, error));
    arena_free(arena);

    pthread_mutex_lock(&pump->sources->lock);
    if (state != pump->status.state)
        pump->status.since = clock_wall_ms();
    pump->status.state = state;
    snprintf(pump->status.error, sizeof pump->status.error, "%s", error);
    pthread_mutex_unlock(&pump->sources->lock);
}

static void report_outage(struct pump *pump, const char *error)
{
    struct outage outage = { pump->source, error };
    struct op op = { .kind = &outage_kind, .context = pump->sources, OP_INPUT(outage, &outage) };

    pump->may_have_alert = engine_call(pump->sources->engine, &op) != RC_OK || error != NULL;
}

static enum rc land(struct pump *pump, struct landing *landing, struct err *err)
{
    struct arena *arena = landing->haul.finds.arena;
    struct op op = { .kind = &landing_kind, .context = pump->sources, OP_INPUT(landing, landing) };

    landing->source = pump->source;
    landing->version = pump->version;
    landing->may_overfill = pump->is_hushed;
    landing->connection_id = pump->link == NULL ? 0 : pump->connection_id;
    landing->requests = list_in(arena);
    LIST_EACH (struct find, find, &landing->haul.finds)
        list_append(&landing->requests,
                    translate(arena, pump->sources->router, pump->source, find));
    op.weight = landing->requests.count;
    op.urgency = URGENCY_BULK;

    enum rc rc = engine_call(pump->sources->engine, &op);

    *err = op.err;
    return rc;
}

static void forget_full_paths(struct pump *pump)
{
    if (pump->full_paths.arena != NULL)
        arena_free(pump->full_paths.arena);
    pump->full_paths = (struct list){ 0 };
}

/* Returns whether the source can go on without the requests for `path`, which may be NULL. */
static bool skip_for_now(struct pump *pump, const char *path, const struct err *err)
{
    if (!pump->source->type->holds_requests || path == NULL ||
        !text_is_name(path, KIB, "/-_.:%")) /* so that it is safe in SQL */
        return false;

    LIST_EACH (const char, skipped, &pump->full_paths) {
        if (strcmp(skipped, path) == 0)
            return false; /* the source cannot tell them apart */
    }
    if (pump->full_paths.arena == NULL)
        pump->full_paths = list_in(arena_new());
    list_append(&pump->full_paths, arena_strdup(pump->full_paths.arena, path));
    pump->full_until_ms = clock_steady_ms() + FULL_PAUSE_MS;
    set_state(pump, PUMP_PAUSED, err->detail);
    return true;
}

/* Lands the haul and releases it. If another was landed first, that one is released instead, and
 * this one is left to be taken again. */
static enum rc settle(struct pump *pump, struct haul haul, struct err *err)
{
    const struct source_type *type = pump->source->type;
    struct landing landing = { .haul = haul };
    enum rc rc = land(pump, &landing, err);

    if (rc == RC_TOO_MANY && skip_for_now(pump, landing.full_path, err))
        return RC_OK;
    if (rc != RC_OK && rc != RC_CONFLICT)
        return rc;
    pump->version = landing.stored_version;
    pump->has_stored_receipt = landing.stored_receipt != NULL;
    return landing.stored_receipt == NULL ? RC_OK
                                          : type->release(pump->link, landing.stored_receipt, err);
}

static void disconnect(struct pump *pump)
{
    if (pump->link != NULL)
        pump->source->type->close(pump->link);
    pump->link = NULL;
    pump->is_hushed = false;
}

static enum rc connect_when_there_is_room(struct pump *pump, struct haul empty, struct err *err)
{
    const struct source *source = pump->source;
    struct landing probe = { .haul = empty };

    /* A broker sends as soon as it is asked, and would only have to take it all back. */
    if (!source->type->has_lasting_receipts && land(pump, &probe, err) != RC_OK)
        return err->rc;

    pump->version = UNKNOWN_VERSION;
    pump->connection_id = crypto_random() | 1;
    pump->link = source->type->open(source, err);
    if (pump->link == NULL)
        return RC_UNAVAILABLE;
    return source->type->has_lasting_receipts ? settle(pump, empty, err) : RC_OK;
}

/* The target is full. What the source has sent already is stored all the same: a quorum queue
 * counts each time that a message is handed back, and in the end drops it. */
static enum rc settle_and_hush(struct pump *pump, struct haul haul, struct err *err)
{
    enum rc rc = pump->source->type->hush(pump->link, err);

    pump->is_hushed = true;
    return rc == RC_OK ? settle(pump, haul, err) : rc;
}

static enum rc pump_once(struct pump *pump, struct arena *arena, struct err *err)
{
    if (clock_steady_ms() >= pump->full_until_ms)
        forget_full_paths(pump);

    struct haul haul = { .finds = list_in(arena), .skipped_paths = pump->full_paths };
    enum rc rc = pump->link == NULL ? connect_when_there_is_room(pump, haul, err) : RC_OK;

    if (rc != RC_OK || (rc = pump->source->type->take(pump->link, &haul, err)) != RC_OK)
        return rc;

    /* An old receipt is cleared, as a table that is emptied may give out the same ids again. */
    if (haul.finds.count > 0 || pump->has_stored_receipt) {
        rc = settle(pump, haul, err);
        if (rc == RC_TOO_MANY && pump->source->type->hush != NULL)
            return settle_and_hush(pump, haul, err);
        return rc;
    }

    if (pump->is_hushed)
        disconnect(pump);
    else
        stopper_pause(pump->sources->stopper, pump->source->poll_ms);
    return RC_OK;
}

/* Disconnecting hands back what has not been stored, so no broker's time-out on acks runs. */
static void wait_out(struct pump *pump, enum rc rc, const struct err *err)
{
    bool is_full = rc == RC_TOO_MANY;

    disconnect(pump);
    set_state(pump, is_full ? PUMP_PAUSED : PUMP_FAILING, err->detail);
    if (!is_full && ++pump->failures == FAILURES_BEFORE_ALERT)
        report_outage(pump, err->detail);
    stopper_pause(pump->sources->stopper,
                  is_full ? FULL_PAUSE_MS : reconnect_pause_ms(pump->failures));
}

static void *run(void *context)
{
    struct pump *pump = context;

    while (!pump->sources->stopper->is_set) {
        struct arena *arena = arena_new();
        struct err err = { .rc = RC_OK };

        pump->sources->stopper->busy_count++;

        enum rc rc = pump_once(pump, arena, &err);

        pump->sources->stopper->busy_count--;
        arena_free(arena);
        if (rc != RC_OK) {
            wait_out(pump, rc, &err);
            continue;
        }
        pump->failures = 0;
        if (pump->full_paths.count == 0)
            set_state(pump, PUMP_RUNNING, "");
        if (pump->may_have_alert)
            report_outage(pump, NULL);
    }
    disconnect(pump);
    forget_full_paths(pump);
    return NULL;
}

void sources_init(void *self, struct node *node)
{
    struct sources *sources = AS_FEATURE(sources, self);

    sources->engine = node->engine;
    sources->alerts = node->alerts;
    sources->router = &node->router;
    sources->stopper = &node->stopper;
    sources->pumps = list_in(node->arena);
    pthread_mutex_init(&sources->lock, NULL);

    LIST_EACH (struct source, source, sources->all) {
        struct pump *pump = arena_alloc(sources->pumps.arena, sizeof *pump);

        *pump = (struct pump){
            .sources = sources,
            .source = source,
            .status.state = node->is_paused ? PUMP_PAUSED : PUMP_CONNECTING,
            .status.since = clock_wall_ms(),
            .may_have_alert = true, /* from before a restart */
        };
        list_append(&sources->pumps, pump);
    }
}

void sources_start(void *self)
{
    struct sources *sources = AS_FEATURE(sources, self);

    if (sources->alerts->jobs->is_paused)
        return;
    LIST_EACH (struct pump, pump, &sources->pumps)
        pump->thread = thread_start("bida-source", run, pump);
    sources->has_started = true;
}

void sources_stop(void *self)
{
    const struct sources *sources = AS_FEATURE(sources, self);

    for (size_t i = 0; sources->has_started && i < sources->pumps.count; i++)
        pthread_join(((struct pump *)sources->pumps.items[i])->thread, NULL);
}
