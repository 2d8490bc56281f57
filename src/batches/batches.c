/* Puts the parts of the feature together. */
#include "batches/batches.h"

#include "api/keys.h"
#include "batches/books.h"
#include "batches/rounds.h"
#include "batches/routes.h"
#include "batches/store.h"
#include "batches/sweep.h"
#include "engine/counters.h"
#include "jobs/chore.h"
#include "jobs/prune.h"

/* A batch stays as long as any of its members, and for the retention at least. */
static int64_t prune(void *context, struct txn *txn)
{
    const struct batches *batches = context;
    const struct job_settings *settings = batches->jobs->settings;
    struct list spent = batch_store_spent(txn, txn->now_ms - settings->retention_ms, PRUNE_SLICE);
    struct list keys = list_in(txn->arena);

    LIST_EACH (struct batch, batch, &spent) {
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
    batch_store_delete(txn, &spent);
    return spent.count == PRUNE_SLICE ? 0 : prune_pause_ms(settings);
}

void batches_init(struct batches *batches, struct jobs *jobs, const struct messages *messages)
{
    *batches = (struct batches){ jobs, messages, sweep_queue(batches) };

    jobs->batches = (struct batch_hooks){
        .context = batches,
        .saving = books_note_saving,
        .deleting = books_note_deleting,
        .cancellers = books_cancellers,
        .check_retry = rounds_check_member,
        .retrying = rounds_open_for_member,
    };
    jobs_add_builtin(jobs, &batches->sweep_queue);
    chores_add(jobs, (struct chore){ CHORE_PRUNE_BATCHES, "@prune-batches", prune, batches });
}

void batches_add_routes(struct batches *batches, struct router *router)
{
    router_add(router, batch_post_routes, batches);
    router_add(router, batch_query_routes, batches);
    router_add(router, batch_manage_routes, batches);
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list tallies = counters_list(txn, BATCH_COUNTS, NULL);

    (void)context;
    metrics_describe(out, "bida_batches", "gauge", "Stored batches, by state.");
    LIST_EACH (struct counts, tally, &tallies) {
        for (enum batch_state state = BATCH_OPEN; state < BATCH_STATE_COUNT; state++) {
            metrics_put(out, "bida_batches",
                        LABELS("tenant", tally->tenant, "state", batch_state_names[state]),
                        (double)tally->of[state]);
        }
    }
}

const struct metrics_source batch_metrics = { write_metrics, NULL };
