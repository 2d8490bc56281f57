/* A batch is kept as long as any of its members, and at least for the retention. Its steps that
 * have succeeded or were skipped are kept as long as the batch, because a retry needs them. */
#include "batches/steps.h"
#include "core/api/keys.h"
#include "core/jobs/maintenance.h"

/* Those that succeeded go last, so a batch that is retried meanwhile has the inputs for the rest.
 */
static size_t prune_kept_members(struct jobs *jobs, struct txn *txn, const struct batch *batch)
{
    static const enum member_status statuses[] = { MEMBER_FAILED, MEMBER_SKIPPED,
                                                   MEMBER_SUCCEEDED };
    struct db_args ids = DB_NO_ARGS;

    for (size_t i = 0; i < COUNT_OF(statuses) && ids.count == 0; i++)
        ids = job_store_member_ids(txn, (struct member_range){ batch->id, statuses[i], 0 },
                                   PRUNE_SLICE);

    struct list locked = job_store_fetch(txn, ids, DB_LOCK_FREE);

    return prune_some(jobs, txn, &locked);
}

static struct key_row *key_of(struct txn *txn, const struct batch *batch, int64_t retention_ms)
{
    struct key_row *key = arena_zalloc(txn->arena, sizeof *key);

    key->name = keys_full_name(txn->arena, batch->tenant, BATCH_KEY_SCOPE, batch->idempotency_key);
    key->last_state = batch_state_names[batch->state];
    key->expires_at = batch->created_at + retention_ms;
    return key;
}

int64_t batches_prune(void *context, struct txn *txn)
{
    const struct batches *batches = AS_FEATURE(batches, context);
    const struct job_settings *settings = batches->jobs->settings;
    struct list prunable =
        batch_store_prunable(txn, txn->now_ms - settings->retention_ms, PRUNE_SLICE);
    struct list gone = list_in(txn->arena);
    struct list keys = list_in(txn->arena);
    size_t step_rows = 0;

    LIST_EACH (struct batch, batch, &prunable) {
        if (step_rows >= PRUNE_SLICE)
            break;
        if (batch->counts.stored > 0) {
            step_rows += prune_kept_members(batches->jobs, txn, batch);
            continue;
        }
        if (batch->step_count > 0)
            step_store_delete(txn, batch->id);
        if (batch->idempotency_key != NULL)
            list_append(&keys, key_of(txn, batch, settings->key_retention_ms));
        step_rows += (size_t)batch->step_count;
        list_append(&gone, batch);
    }
    keys_release(txn, &keys);
    batch_store_delete(txn, &gone);
    return prunable.count == PRUNE_SLICE || step_rows > 0 ? 0 : prune_pause_ms(settings);
}
