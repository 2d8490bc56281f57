/* Plugs verifications into the server, with their metrics and their pruning. */
#include "core/api/metrics.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "features/verifications/verifications.h"

#define SWEEP_JOB_ID 10

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct verifications *verifications = AS_FEATURE(verifications, self);

    verifications->node = node;
    verification_settings_read(verifications, &file->root,
                               node->messages->settings->default_country);
}

/* A code counts as unused only once it is over, so a rush of real customers raises no alert. */
static int64_t sweep(void *context, struct txn *txn)
{
    const struct verifications *verifications = AS_FEATURE(verifications, context);
    const struct list *tenants = verifications->node->tenants;

    LIST_EACH (const char, tenant, tenants)
        code_stats_watch(verifications->node->alerts, txn, tenant);

    struct list over = verification_store_prune(txn, PRUNE_SLICE);

    LIST_EACH (struct verification, verification, &over)
        code_stats_note_end(txn, verification);
    if (code_stats_prune(txn, PRUNE_SLICE) == PRUNE_SLICE || over.count == PRUNE_SLICE)
        return 0;
    return max_i64(SECOND_MS, min_i64(verifications->rules.ttl_ms, MINUTE_MS));
}

static void init(void *self, struct node *node)
{
    node->messages->secret_changed = code_stats_note_message;
    periodic_add(node->jobs, (struct periodic_job){ SWEEP_JOB_ID, "@verifications", sweep, self });
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    static const char *const outcomes[VERIFICATION_COUNT_COUNT] = {
        [COUNT_OF_STARTS] = "started",
        [COUNT_OF_TOO_SOON] = "too_soon",
        [COUNT_OF_RATE_LIMITED] = "rate_limited",
        [COUNT_OF_BARRED_COUNTRIES] = "country_not_allowed",
        [COUNT_OF_BLOCKED_STARTS] = "blocked",
        [COUNT_OF_APPROVALS] = "approved",
        [COUNT_OF_WRONG_CODES] = "wrong_code",
        [COUNT_OF_LATE_CHECKS] = "expired",
    };
    struct list tenants = counters_list(txn, VERIFICATION_COUNTS, NULL);

    (void)self;
    metrics_describe(out, "bida_verifications_total", "counter",
                     "Requests to send or check a login code, by outcome.");
    LIST_EACH (struct counts, counts, &tenants) {
        for (size_t i = 0; i < COUNT_OF(outcomes); i++)
            metrics_put(out, "bida_verifications_total",
                        LABELS("tenant", counts->tenant, "outcome", outcomes[i]),
                        (double)counts->of[i]);
    }
}

/* A code may have been used, or guessed at, since the backup. */
static bool secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                            struct restore_mark *mark)
{
    (void)self;
    (void)cursor;
    (void)mark;
    db_exec(txn->db, "DELETE FROM bida_verifications", DB_NO_ARGS);
    return false;
}

const struct feature verifications_feature = {
    .name = "verifications",
    .size = sizeof(struct verifications),
    .settings = verification_settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(verification_start_routes, verification_check_routes, code_stats_routes),
    .write_metrics = write_metrics,
    .secure_restored = secure_restored,
    .erasers =
        (const struct eraser[]){ { "verifications", NULL, verification_store_erase }, { 0 } },
};
