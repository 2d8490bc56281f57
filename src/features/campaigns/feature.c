/* Plugs campaigns into the server, with their pruning, metrics and audit. */
#include "base/text/text.h"
#include "core/jobs/maintenance.h"
#include "core/node/audit_run.h"
#include "features/campaigns/campaigns.h"

#define PRUNE_JOB_ID 12
#define AUDIT_STEP_CAMPAIGNS 20

/* A list must last while a person looks it over, however short the retention is. */
#define SHORTEST_RETENTION_MS DAY_MS

static int64_t prune(void *context, struct txn *txn)
{
    const struct job_settings *settings = AS_FEATURE(campaigns, context)->node->jobs->settings;
    int64_t retention_ms = max_i64(settings->retention_ms, SHORTEST_RETENTION_MS);
    struct campaign *campaign = campaign_store_lock_ended(txn, txn->now_ms - retention_ms);

    if (campaign == NULL)
        return max_i64(prune_pause_ms(settings), MINUTE_MS);
    campaign_store_delete_slice(txn, campaign);
    return 0;
}

static void init(void *self, struct node *node)
{
    AS_FEATURE(campaigns, self)->node = node;
    periodic_add(node->jobs, (struct periodic_job){ PRUNE_JOB_ID, "@campaigns", prune, self });
}

static void start(void *self)
{
    struct campaigns *campaigns = AS_FEATURE(campaigns, self);

    checker_start(campaigns);
    if (!campaigns->node->is_paused)
        feeder_start(campaigns);
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    struct list rows = db_query(
        txn->db, txn->arena,
        "SELECT tenant, state, COUNT(*) FROM bida_campaigns GROUP BY tenant, state", DB_NO_ARGS);

    (void)self;
    metrics_describe(out, "bida_campaigns", "gauge", "Stored campaigns, by state.");
    LIST_EACH (struct db_value, row, &rows) {
        if (row[1].integer >= 0 && row[1].integer < CAMPAIGN_STATE_COUNT) {
            metrics_put(
                out, "bida_campaigns",
                LABELS("tenant", row[0].bytes.data, "state", campaign_state_names[row[1].integer]),
                (double)row[2].integer);
        }
    }
}

static void audit_campaign(struct audit_run *run, const struct campaign *campaign)
{
    const char *sql = "SELECT SUM(recipients) {sum} FROM bida_campaign_parts WHERE campaign_id = ?";
    int64_t stored = campaign->counts[ROW_RECIPIENT];
    int64_t counted = db_query_int(run->txn.db, sql, DB_ARGS(db_int(campaign->id)));

    /* A cancelled one may be half deleted. */
    if (counted != stored && campaign->state != CAMPAIGN_CANCELLED) {
        audit_run_report(run, "campaign_counts",
                         "the campaign %" PRId64 " counts %" PRId64
                         " recipients, but its list has %" PRId64,
                         campaign->id, stored, counted);
    }
}

static void audit(void *self, struct audit_run *run)
{
    struct page_request page = { INT64_MAX, AUDIT_STEP_CAMPAIGNS };

    (void)self;
    while (page.before_id != 0 && audit_run_may_continue(run) &&
           audit_run_begin(run, "campaigns")) {
        struct list found = campaign_store_list(&run->txn, run->tenant, false, page);
        const struct campaign *last = page_trim(&found, page.limit);

        LIST_EACH (struct campaign, campaign, &found)
            audit_campaign(run, campaign);
        page.before_id = last == NULL ? 0 : last->id;
        audit_run_end(run);
    }
}

static void pause_restored(struct node *node, struct txn *txn, struct campaign *campaign)
{
    struct batch *batch = batch_control_find(txn, campaign->tenant, campaign->batch_id, DB_LOCK);

    campaign->state = CAMPAIGN_PAUSED;
    campaign->error_code = "restored";
    campaign->error = "the store was restored, so rows that are not counted as sent may have been "
                      "sent, and the opt-outs since the backup are lost";
    campaign_store_write(txn, DB_UPDATE, campaign);
    if (batch != NULL && batch->finished_at == 0) {
        batch->is_paused = true;
        batch_control_save(node->jobs->batches, txn, batch);
    }
}

static bool secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                            struct restore_mark *mark)
{
    struct campaign *campaign = campaign_store_next_unfinished(txn, cursor->after_id);

    if (campaign == NULL)
        return false;

    cursor->after_id = campaign->id;
    if (campaign->state == CAMPAIGN_READY) {
        campaign->error_code = "restored";
        campaign->error = "the store was restored, and this may have been started and sent after "
                          "the backup was made";
        campaign_store_write(txn, DB_UPDATE, campaign);
        return true;
    }

    /* One that was paused may have been resumed since the backup, so it gets the warning too. */
    if (!text_is(campaign->error_code, "restored"))
        mark->counts[UNDECIDED_CAMPAIGNS]++;
    pause_restored(AS_FEATURE(campaigns, self)->node, txn, campaign);
    return true;
}

const struct feature campaigns_feature = {
    .name = "campaigns",
    .size = sizeof(struct campaigns),
    .init = init,
    .routes = ROUTE_TABLES(campaign_routes, campaign_control_routes, campaign_report_routes),
    .write_metrics = write_metrics,
    .erasers = campaign_erasers,
    .audit = audit,
    .secure_restored = secure_restored,
    .start = start,
    .stop = checker_stop,
};
