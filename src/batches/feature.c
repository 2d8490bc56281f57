/* Plugs batches into the server. */
#include "batches/steps.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"

#define PRUNE_JOB_ID 4

static void init(void *self, struct node *node)
{
    struct batches *batches = AS_FEATURE(batches, self);
    struct jobs *jobs = node->jobs;

    batches->jobs = jobs;
    batches->messages = node->messages;
    jobs->batches = batches;
    jobs->batch_holds = batch_counts_holds;
    jobs_observe(jobs, (struct job_observer){
                           .context = batches,
                           .saving = batch_counts_note_saving,
                           .deleting = batch_counts_note_deleting,
                           .check_manual = rounds_check_member,
                           .retrying = rounds_open_for_member,
                       });
    jobs_observe(jobs, (struct job_observer){
                           .leasing = steps_give_inputs,
                           .find_awaited_step = steps_find_awaited,
                           .check_manual = steps_check_retry,
                       });
    member_walk_init(batches);
    periodic_add(jobs,
                 (struct periodic_job){ PRUNE_JOB_ID, "@prune-batches", batches_prune, batches });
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
    .routes = ROUTE_TABLES(batch_post_routes, batch_query_routes, batch_manage_routes, step_routes),
    .write_metrics = write_metrics,
    .audit = batches_audit,
};
