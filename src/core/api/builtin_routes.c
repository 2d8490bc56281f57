#include "core/api/builtin_routes.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "core/api/page.h"

void system_init(struct system *system, struct arena *arena, struct engine *engine,
                 const struct router *router, const char *default_country)
{
    *system = (struct system){
        .engine = engine,
        .router = router,
        .metrics_sources = list_in(arena),
        .started_at_ms = clock_wall_ms(),
        .default_country = default_country,
    };
}

void system_add_metrics(struct system *system, struct metrics_source source)
{
    struct metrics_source *kept = arena_alloc(system->metrics_sources.arena, sizeof *kept);

    *kept = source;
    list_append(&system->metrics_sources, kept);
}

/* This answers without the engine, so that it is quick however busy the store is. */
static void answer_health(struct request *request, struct fields *query)
{
    struct system *system = request->op.context;

    if (fields_ok(query) && engine_health(system->engine, &request->op.err) == RC_OK)
        buf_add_text(&request->op.reply, "{\"status\":\"ok\"}");
}

static void answer_status(struct request *request, struct fields *query)
{
    struct system *system = request->op.context;
    struct buf *out = &request->op.reply;
    struct err fault;
    bool is_healthy = engine_health(system->engine, &fault) == RC_OK;

    (void)query;
    json_begin_object(out, NULL);
    json_put_text(out, "version", BIDA_VERSION);
    json_put_date(out, "started_at", system->started_at_ms);
    json_put_text(out, "fault", is_healthy ? NULL : fault.detail);
    json_put_bool(out, "paused", system->is_paused);
    json_put_text(out, "default_country", arena_printf(out->arena, "+%s", system->default_country));
    if (system->restore_notice != NULL)
        json_put_text(out, "restored", system->restore_notice);
    if (caller_may(request->caller, MAY_OPERATE))
        json_put_text(out, "store", engine_store_name(system->engine));

    json_begin_object(out, "caller");
    json_put_text(out, "name", request->caller->name);
    json_put_text(out, "tenant", request->caller->tenant);
    json_put_text(out, "role", role_names[request->caller->role]);
    if (request->caller->sign_in != NULL)
        json_put_bool(out, "account", true);
    json_end_object(out);
    json_end_object(out);
}

static void answer_routes(struct request *request, struct fields *query)
{
    struct system *system = request->op.context;
    struct buf *out = &request->op.reply;

    (void)query;
    page_begin(out);
    LIST_EACH (struct mounted_route, mounted, &system->router->routes) {
        json_begin_object(out, NULL);
        json_put_text(out, "method", mounted->route->method);
        json_put_text(out, "path", mounted->route->path);
        json_put_text(out, "role", role_needed_for(mounted->route->needs));
        json_put_bool(out, "allowed", caller_may(request->caller, mounted->route->needs));
        json_end_object(out);
    }
    page_end(out, NULL);
}

static void run_metrics(struct txn *txn, struct op *op)
{
    struct system *system = op->context;
    struct engine_stats stats = engine_stats(system->engine);
    struct buf *out = &op->reply;
    struct err fault;

    metrics_describe(out, "bida_build_info", "gauge", "Always 1; the label has the version.");
    metrics_put(out, "bida_build_info", LABELS("version", BIDA_VERSION), 1);
    metrics_put_single(out, "bida_start_time_seconds", "gauge", "When this process started.",
                       (double)system->started_at_ms / SECOND_MS);
    metrics_put_single(out, "bida_store_up", "gauge", "Whether the store can be written.",
                       engine_health(system->engine, &fault) == RC_OK);
    metrics_put_single(out, "bida_paused", "gauge", "Whether it was started with --paused.",
                       system->is_paused);
    metrics_put_single(out, "bida_reload_failed", "gauge", "Whether the latest reload was refused.",
                       system->has_stale_settings);
    metrics_put_single(out, "bida_log_dropped_total", "counter",
                       "Lines dropped, as the log was not being read.",
                       (double)log_dropped_count());
    metrics_put_single(out, "bida_commits_total", "counter", "Transactions committed.",
                       (double)stats.commits);
    metrics_put_single(out, "bida_rollbacks_total", "counter", "Transactions that failed.",
                       (double)stats.rollbacks);
    metrics_put_single(out, "bida_operations_total", "counter", "Operations in those commits.",
                       (double)stats.operations);
    metrics_put_single(out, "bida_statements_total", "counter",
                       "Statements that they sent to a database server.", (double)stats.statements);
    metrics_put_single(out, "bida_operations_waiting", "gauge", "Operations waiting their turn.",
                       (double)stats.waiting);
    metrics_put_single(out, "bida_queueing_delay_seconds", "gauge",
                       "How long the oldest of them has waited.",
                       (double)stats.waited_ms / SECOND_MS);
    metrics_describe(out, "bida_shed_total", "counter", "Requests refused for overload.");
    for (enum urgency urgency = 0; urgency < URGENCY_VITAL; urgency++) {
        metrics_put(out, "bida_shed_total", LABELS("work", urgency_names[urgency]),
                    (double)stats.shed[urgency]);
    }

    LIST_EACH (struct metrics_source, source, &system->metrics_sources)
        source->write(source->context, txn, out);
}

const struct route system_routes[] = {
    { "GET", "/healthz", FOR_ANYONE, .is_public = true, .read = answer_health },
    { "GET", "/metrics", MAY_OPERATE, .kind = OP_READ(run_metrics),
      .content_type = "text/plain; version=0.0.4; charset=utf-8", .urgency = URGENCY_VITAL },
    { "GET", "/v1/status", MAY_ENTER, .read = answer_status },
    { "GET", "/v1/routes", MAY_ENTER, .read = answer_routes },
    { 0 },
};

static void run_backup(struct txn *txn, struct op *op)
{
    struct backups *backups = op->context;
    struct request *request = request_of(op);
    int fd;

    if (atomic_exchange(&backups->is_copying, true)) {
        err_set(&op->err, RC_CONFLICT, "another backup is being made; try again when it is done");
        return;
    }
    if (db_snapshot(txn->db, &fd, &op->err) == RC_OK) {
        request_reply_with_file(request, fd);
        backups->latest_at_ms = txn->date_ms;
        txn_log(txn, LOG_INFO, "backup made by=%s", log_quote(txn->arena, request->caller->name));
    }
    backups->is_copying = false;
}

static const struct op_kind backup_kind = { .run = run_backup,
                                            .reads_only = true,
                                            .is_slow = true };

const struct route backup_routes[] = {
    { "GET", "/v1/backup", MAY_OPERATE, .kind = &backup_kind,
      .content_type = "application/vnd.sqlite3" },
    { 0 },
};

static void write_backup_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct backups *backups = context;

    (void)txn;
    metrics_put_single(out, "bida_backup_time_seconds", "gauge",
                       "When this process last made a backup, or 0.",
                       (double)backups->latest_at_ms / SECOND_MS);
}

struct metrics_source backups_metrics(struct backups *backups)
{
    return (struct metrics_source){ write_backup_metrics, backups };
}
