/* Plugs batches into the server. */
#include "batches/batches.h"
#include "core/api/keys.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"

#define PRUNE_JOB_ID 4

/* A batch is kept as long as any of its members, and at least for the retention. */
static int64_t prune(void *context, struct txn *txn)
{
    const struct batches *batches = AS_FEATURE(batches, context);
    const struct job_settings *settings = batches->jobs->settings;
    struct list prunable =
        batch_store_prunable(txn, txn->now_ms - settings->retention_ms, PRUNE_SLICE);
    struct list keys = list_in(txn->arena);

    LIST_EACH (struct batch, batch, &prunable) {
        if (batch->idempotency_key == NULL)
            continue;

        struct key_row *key = arena_zalloc(txn->arena, sizeof *key);

        key->name =
            keys_full_name(txn->arena, batch->tenant, BATCH_KEY_SCOPE, batch->idempotency_key);
        key->last_state = batch_state_names[batch->state];
        key->expires_at = batch->created_at + settings->key_retention_ms;
        list_append(&keys, key);
    }
    keys_release(txn, &keys);
    batch_store_delete(txn, &prunable);
    return prunable.count == PRUNE_SLICE ? 0 : prune_pause_ms(settings);
}

static void init(void *self, struct node *node)
{
    struct batches *batches = AS_FEATURE(batches, self);
    struct jobs *jobs = node->jobs;

    batches->jobs = jobs;
    batches->messages = node->messages;
    jobs->batches = batches;
    jobs->batch_cancellers = batch_counts_cancellers;
    jobs_observe(jobs, (struct job_observer){
                           .context = batches,
                           .saving = batch_counts_note_saving,
                           .deleting = batch_counts_note_deleting,
                           .check_manual = rounds_check_member,
                           .retrying = rounds_open_for_member,
                       });
    member_walk_init(batches);
    periodic_add(jobs, (struct periodic_job){ PRUNE_JOB_ID, "@prune-batches", prune, batches });
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list tenants = counters_list(txn, BATCH_COUNTS, NULL);

    (void)context;
    metrics_describe(out, "bida_batches", "gauge", "Stored batches, by state.");
    LIST_EACH (struct counts, counts, &tenants) {
        for (enum batch_state state = BATCH_OPEN; state < BATCH_STATE_COUNT; state++) {
            metrics_put(out, "bida_batches",
                        LABELS("tenant", counts->tenant, "state", batch_state_names[state]),
                        (double)counts->of[state]);
        }
    }
}

const struct feature batches_feature = {
    .name = "batches",
    .size = sizeof(struct batches),
    .init = init,
    .routes = ROUTE_TABLES(batch_post_routes, batch_query_routes, batch_manage_routes),
    .write_metrics = write_metrics,
    .audit = batches_audit,
};
