/* Each node of a shared store keeps a row about itself. The rows show who is there, and when an
 * upgrade can be finished. */
#include <glib.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/node/node.h"
#include "core/nodes/nodes.h"
#include "db/schema.h"

#define HEARTBEAT_MS (10 * SECOND_MS)

/* A node's row stays this long after its last heartbeat. Once no older node has one, the upgrade
 * finishes by itself. */
#define ROW_KEPT_MS DAY_MS

struct node_row {
    int64_t id; /* its db_own_process */
    const char *host;
    const char *version;
    int64_t store_version;
    int64_t started_at;
    int64_t seen_at;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct node_row, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct node_row, host, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct node_row, version, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct node_row, store_version, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct node_row, started_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct node_row, seen_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_nodes", struct node_row, columns);

struct nodes {
    const char *feature_name;
    struct node *node;
    int64_t started_at;
    int64_t beat_at; /* only the heartbeat uses it */
    struct op heartbeat;
};

/* A process has one store. Without one, as in a command, nothing is held back. */
static atomic_int_fast64_t oldest_version = UNLIMITED;

bool nodes_all_know(int64_t store_version)
{
    return store_version <= oldest_version;
}

static uint64_t wait_key(void)
{
    return txn_wait_key("nodes", "", "");
}

static struct node_row *own_row(const struct nodes *nodes, struct txn *txn)
{
    struct node_row *row = arena_alloc(txn->arena, sizeof *row);

    *row = (struct node_row){
        .id = db_own_process(),
        .host = g_get_host_name(),
        .version = BIDA_VERSION,
        .store_version = (int64_t)bida_schema.version,
        .started_at = nodes->started_at,
        .seen_at = txn->now_ms,
    };
    return row;
}

static struct list read_rows(const struct nodes *nodes, struct txn *txn)
{
    if (!db_is_shared(txn->db))
        return list_of(txn->arena, own_row(nodes, txn));
    return db_select(txn->db, txn->arena, &table, "ORDER BY started_at, id", DB_NO_ARGS);
}

static void publish_oldest(void *versions, bool committed)
{
    if (committed)
        oldest_version = ((const struct db_versions *)versions)->oldest;
}

static void finish_upgrade(struct txn *txn, struct db_versions *versions)
{
    db_finish_upgrade(txn->db);
    versions->oldest = versions->store;
    txn_signal(txn, wait_key(), 0);
    txn_log(txn, LOG_INFO, "the upgrade is finished store_version=%" PRId64, versions->store);
}

/* It is published when the transaction commits. */
static struct db_versions *read_versions(struct txn *txn)
{
    struct db_versions *versions = arena_alloc(txn->arena, sizeof *versions);

    *versions = db_read_versions(txn->db);
    txn_on_end(txn, publish_oldest, versions);
    return versions;
}

/* A node that keeps restarting would otherwise leave a row each time. */
static bool is_obsolete(struct txn *txn, const struct node_row *row, const struct node_row *own)
{
    bool is_replaced = strcmp(row->host, own->host) == 0 && row->started_at < own->started_at &&
                       row->store_version == own->store_version;

    return (is_replaced || row->seen_at < txn->now_ms - ROW_KEPT_MS) &&
           !db_has_process(txn->db, row->id);
}

static void beat(struct nodes *nodes, struct txn *txn, struct db_versions *versions)
{
    struct list own = list_of(txn->arena, own_row(nodes, txn));
    struct list rows = read_rows(nodes, txn);
    struct list obsolete = list_in(txn->arena);
    int64_t lowest_version = (int64_t)bida_schema.version;

    LIST_EACH (struct node_row, row, &rows) {
        if (is_obsolete(txn, row, list_first(own)))
            list_append(&obsolete, row);
        else
            lowest_version = min_i64(lowest_version, row->store_version);
    }
    db_write(txn->db, &table, DB_DELETE, &obsolete);
    db_write(txn->db, &table, DB_INSERT_OR_SET, &own);
    txn_copy_on_commit(txn, &nodes->beat_at, &txn->now_ms, sizeof nodes->beat_at);

    if (versions->oldest < versions->store && lowest_version == versions->store)
        finish_upgrade(txn, versions);
}

static void run_join(struct txn *txn, struct op *op)
{
    struct nodes *nodes = AS_FEATURE(nodes, op->context);
    struct db_versions *versions = read_versions(txn);

    nodes->started_at = txn->now_ms;
    if (db_is_shared(txn->db))
        beat(nodes, txn, versions);
}

static void run_heartbeat(struct txn *txn, struct op *op)
{
    struct nodes *nodes = AS_FEATURE(nodes, op->context);

    if (txn->is_stopping || !db_is_shared(txn->db))
        return;

    struct db_versions *versions = read_versions(txn);

    if (txn->now_ms >= nodes->beat_at + HEARTBEAT_MS)
        beat(nodes, txn, versions);
    txn_wait(op, wait_key(), HEARTBEAT_MS);
}

static void init(void *self, struct node *node)
{
    AS_FEATURE(nodes, self)->node = node;
    oldest_version = 0; /* until the store has said otherwise */
}

static void start(void *self)
{
    static const struct op_kind heartbeat_kind = { .run = run_heartbeat };
    struct nodes *nodes = AS_FEATURE(nodes, self);
    struct op join = { .kind = OP_WRITE(run_join), .context = nodes };

    if (engine_call(nodes->node->engine, &join) != RC_OK)
        log_line(LOG_WARN, "cannot list this node yet: %s", join.err.detail);

    nodes->heartbeat = (struct op){ .kind = &heartbeat_kind,
                                    .context = nodes,
                                    .urgency = URGENCY_VITAL,
                                    .retries_on_failure = true };
    engine_submit(nodes->node->engine, &nodes->heartbeat);
}

/* A node that is frozen or cut off keeps its connections for a while, but has no heartbeat. */
static const char *state_of(struct txn *txn, const struct node_row *row)
{
    if (!db_has_process(txn->db, row->id))
        return "stopped";
    return row->seen_at < txn->now_ms - 3 * HEARTBEAT_MS ? "silent" : "running";
}

static void put_nodes(struct txn *txn, struct op *op, struct db_versions versions)
{
    struct list rows = read_rows(op->context, txn);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_begin_array(out, "items");
    LIST_EACH (struct node_row, row, &rows) {
        json_begin_object(out, NULL);
        json_put_id(out, "id", row->id);
        json_put_text(out, "host", row->host);
        json_put_text(out, "state", state_of(txn, row));
        json_put_text(out, "version", row->version);
        json_put_int(out, "store_version", row->store_version);
        json_put_time(out, "started_at", row->started_at);
        json_put_time(out, "seen_at", row->seen_at);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_text(out, "next", NULL);
    json_put_int(out, "store_version", versions.store);
    json_put_bool(out, "upgrading", versions.oldest < versions.store);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    put_nodes(txn, op, db_read_versions(txn->db));
}

static void run_finish(struct txn *txn, struct op *op)
{
    struct db_versions *versions = read_versions(txn);
    struct list rows = read_rows(op->context, txn);

    LIST_EACH (struct node_row, row, &rows) {
        if (row->store_version < versions->store && db_has_process(txn->db, row->id)) {
            err_coded(&op->err, RC_CONFLICT, "wrong_state",
                      "the node on %s still runs bida %s; upgrade it or stop it first", row->host,
                      row->version);
            return;
        }
    }

    if (versions->oldest < versions->store) {
        struct action action = action_by(txn, request_of(op), "finish", NULL);

        action.subject = "upgrade";
        actions_record(txn, action);
        finish_upgrade(txn, versions);
    }
    put_nodes(txn, op, *versions);
}

static const struct route routes[] = {
    { "GET", "/v1/nodes", MAY_OPERATE, .kind = OP_READ(run_list) },
    { "POST", "/v1/nodes/finish-upgrade", MAY_OPERATE, .kind = OP_WRITE(run_finish) },
    { 0 },
};

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    struct db_versions versions = db_read_versions(txn->db);

    (void)self;
    metrics_put_single(out, "bida_upgrading", "gauge", "Whether older nodes may still run.",
                       versions.oldest < versions.store);
}

const struct feature nodes_feature = {
    .name = "nodes",
    .size = sizeof(struct nodes),
    .init = init,
    .routes = ROUTE_TABLES(routes),
    .write_metrics = write_metrics,
    .start = start,
};
