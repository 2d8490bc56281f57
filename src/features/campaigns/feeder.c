/* This operation turns the rows of started campaigns into messages, a slice in each commit. Every
 * node runs it, and the campaigns take turns. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/jobs/jobs.h"
#include "features/campaigns/campaigns.h"
#include "messages/records/store.h"

#define LONGEST_SLEEP_MS MINUTE_MS
#define LOCKED_PAUSE_MS 50

/* On a database server, a whole part can take 200 ms, and a request may wait for the same commit.
 * Two slices make a full part, because a small remainder would cost a commit of its own. */
#define SHARED_SLICE (PART_MAX_ROWS / 2)

/* With a rate, it stores only this many seconds' worth ahead. So what piles up during quiet hours
 * or an outage does not go out all at once. */
#define BACKLOG_SECONDS 10
#define SHORTEST_TICK_MS 100

struct feeding {
    const struct campaigns *campaigns;
    struct txn *txn;
    struct campaign *campaign;
    struct batch *batch; /* It is locked or new, or NULL. */
};

/* Returns whether the messages that the rows replace are all beyond a retry now. Otherwise the next
 * commit looks again. */
static bool withdraw_replaced(const struct feeding *feeding, const struct list *fresh)
{
    struct txn *txn = feeding->txn;
    struct list changed = list_in(txn->arena);
    struct list replaced = list_in(txn->arena);

    LIST_EACH (struct row_message, item, fresh) {
        LIST_EACH (struct earlier_message, earlier, &item->earlier) {
            if (earlier->message != NULL)
                list_append(&replaced, earlier->message);
        }
    }

    struct db_args ids = db_args_in(txn->arena, replaced.count);

    LIST_EACH (struct message, message, &replaced)
        db_args_add(&ids, db_int(message->id));

    struct list locked = message_store_read(txn, ids, DB_LOCK_FREE);

    LIST_EACH (struct message, message, &locked) {
        if (!earlier_never_went_out(txn->arena, &(struct earlier_message){ .message = message }))
            return false;
        if (job_withdraw(message->job, moment_of(txn), feeding->campaign->created_by,
                         "it is replaced"))
            list_append(&changed, message->job);
    }
    if (locked.count < replaced.count)
        return false;
    jobs_save(feeding->campaigns->node->jobs, txn, &changed);
    return true;
}

static enum rc add_messages(struct feeding *feeding, const struct list *fresh, struct err *err)
{
    struct campaign *campaign = feeding->campaign;
    struct txn *txn = feeding->txn;
    struct batch *batch = feeding->batch;
    struct buf body = buf_in(txn->arena);

    json_begin_object(&body, NULL);
    json_begin_array(&body, "messages");
    LIST_EACH (struct row_message, item, fresh)
        row_message_put(&body, campaign, item);
    json_end_array(&body);
    json_end_object(&body);

    if (batch == NULL)
        batch = batch_control_make(txn, campaign->tenant, campaign->name);
    if (batch_control_add(feeding->campaigns->node->jobs->batches, txn, batch, buf_slice(&body),
                          err) != RC_OK)
        return err->rc;
    feeding->batch = batch;
    campaign->batch_id = batch->id;
    return RC_OK;
}

static void pause_for_fault(const struct feeding *feeding, const struct err *fault)
{
    struct campaign *campaign = feeding->campaign;
    struct arena *arena = feeding->txn->arena;
    const char *subject = arena_printf(arena, "campaigns/%" PRId64, campaign->id);
    struct alert_draft draft = {
        .cause = { campaign->tenant, "campaign_paused", subject },
        .subject = subject,
        .detail = arena_printf(arena,
                               "The campaign %" PRId64 " has paused, because its messages can no "
                               "longer be made. Its page in the console says why.",
                               campaign->id),
        .lasts_ms = DAY_MS,
    };

    campaign->state = CAMPAIGN_PAUSED;
    campaign->error_code = text_or(fault->code, "invalid");
    campaign->error = text_excerpt(arena, slice_of(fault->detail), ERR_DETAIL_SIZE);
    if (feeding->batch != NULL)
        feeding->batch->is_paused = true;
    alerts_raise(feeding->campaigns->node->alerts, feeding->txn, draft);
}

/* Returns whether the rows are dealt with. */
static bool store_rows(struct feeding *feeding, const struct list *rows)
{
    struct campaign *campaign = feeding->campaign;
    struct txn *txn = feeding->txn;
    struct list items = row_messages_of(txn, campaign, rows, campaign->has_run_before);
    struct list fresh = list_in(txn->arena);
    struct err err;

    LIST_EACH (struct row_message, item, &items) {
        const struct earlier_message *earlier = NULL;

        if (row_message_decide(txn, campaign, item, &earlier) == SEND_IT)
            list_append(&fresh, item);
    }
    if (fresh.count == 0)
        return true;
    if (!withdraw_replaced(feeding, &fresh))
        return false;
    if (add_messages(feeding, &fresh, &err) == RC_OK)
        return true;

    /* Keys can outlast every other trace of an earlier run. */
    if (text_is(err.code, "key_conflict") && !campaign->has_run_before)
        campaign->has_run_before = true;
    else
        pause_for_fault(feeding, &err);
    return false;
}

/* Stores up to `limit` messages of the next part, and returns how many rows that has used. */
static int64_t feed_slice(struct feeding *feeding, int64_t limit)
{
    struct campaign *campaign = feeding->campaign;
    struct txn *txn = feeding->txn;
    const struct campaign_part *part =
        part_store_next(txn, campaign->id, campaign->next_part, ANY_PART);
    struct list all = part == NULL ? list_in(txn->arena) : part_unpack(txn->arena, part);
    struct list rows = list_in(txn->arena);
    size_t next = (size_t)campaign->next_row;

    for (; next < all.count; next++) {
        if (!row_gets_message(all.items[next]))
            continue;
        if ((int64_t)rows.count == limit)
            break;
        list_append(&rows, all.items[next]);
    }
    if (!store_rows(feeding, &rows))
        return 0;

    campaign->next_part += next >= all.count;
    campaign->next_row = next >= all.count ? 0 : (int64_t)next;
    return (int64_t)rows.count;
}

/* Returns how long the campaign can be left alone. */
static int64_t feed(struct feeding *feeding)
{
    struct campaign *campaign = feeding->campaign;
    int64_t now_ms = feeding->txn->now_ms;
    int64_t limit = db_is_shared(feeding->txn->db) ? SHARED_SLICE : PART_MAX_ROWS;

    if (campaign->rate_interval_us == 0) {
        feed_slice(feeding, limit);
        return 0;
    }

    double per_second = US_PER_SECOND / (double)campaign->rate_interval_us;
    struct rate rate = rate_per_second(per_second, 1 + (int64_t)(per_second / 5));
    const struct batch_counts *counts = feeding->batch == NULL ? NULL : &feeding->batch->counts;
    int64_t waiting =
        counts == NULL ? 0 : counts->of[MEMBER_PENDING] - counts->held - counts->unknown;
    double seconds_ahead = BACKLOG_SECONDS + (double)campaign->options.delay_ms / SECOND_MS;

    if ((double)waiting > 1 + seconds_ahead * per_second)
        return SECOND_MS;

    int64_t allowance = rate_allowance(rate, campaign->rate_clock_us, now_ms);
    int64_t count = allowance == 0 ? 0 : feed_slice(feeding, min_i64(limit, allowance));

    campaign->rate_clock_us = rate_spend(rate, campaign->rate_clock_us, now_ms, count);
    if (count < allowance)
        return 0;
    return max_i64(SHORTEST_TICK_MS, rate_wait_ms(rate, campaign->rate_clock_us, now_ms));
}

/* Returns how long the campaign can be left alone, unless it ends. */
static int64_t advance(struct feeding *feeding)
{
    struct campaign *campaign = feeding->campaign;
    struct txn *txn = feeding->txn;
    enum campaign_state state = campaign_state_now(campaign, feeding->batch);

    if (!campaign_state_is_active(state)) {
        campaign_end(txn, campaign, state);
        return 0;
    }
    if (state == CAMPAIGN_SCHEDULED && campaign->run_date > txn->date_ms)
        return campaign->run_date - txn->date_ms;
    if (state == CAMPAIGN_PAUSED || campaign_is_stored_whole(campaign)) {
        campaign->state = state == CAMPAIGN_PAUSED ? CAMPAIGN_PAUSED : CAMPAIGN_SENDING;
        return LONGEST_SLEEP_MS;
    }

    campaign->state = CAMPAIGN_SENDING;
    campaign->has_run_before |= campaign_store_lock_name(txn, campaign);
    return feed(feeding);
}

static void take_turn(const struct campaigns *campaigns, struct txn *txn, struct campaign *campaign)
{
    struct feeding feeding = {
        campaigns,
        txn,
        campaign,
        batch_control_find(txn, campaign->tenant, campaign->batch_id, DB_LOCK),
    };
    int64_t sleep_ms = min_i64(advance(&feeding), LONGEST_SLEEP_MS);
    bool is_active = campaign_state_is_active(campaign->state);

    if (feeding.batch != NULL) {
        feeding.batch->is_sealed |= !is_active || campaign_is_stored_whole(campaign);
        batch_control_save(campaigns->node->jobs->batches, txn, feeding.batch);
    }
    if (is_active)
        campaign->wake_at = txn->now_ms + sleep_ms;
    campaign_store_write(txn, DB_UPDATE, campaign);
}

static void run_feeder(struct txn *txn, struct op *op)
{
    if (txn->is_stopping)
        return;

    const struct campaign *seen = campaign_store_next_to_wake(txn);
    int64_t sleep_ms = seen == NULL ? UNLIMITED : seen->wake_at - txn->now_ms;

    if (seen != NULL && sleep_ms <= 0) {
        struct campaign *locked = campaign_store_find(txn, seen->id, DB_LOCK_FREE);

        sleep_ms = locked == NULL ? LOCKED_PAUSE_MS : 0;
        if (locked != NULL && locked->wake_at == seen->wake_at)
            take_turn(AS_FEATURE(campaigns, op->context), txn, locked);
    }
    txn_wait(op, feeder_wait_key(), sleep_ms);
}

void feeder_start(struct campaigns *campaigns)
{
    static const struct op_kind kind = { .stage = STAGE_BATCHES, .run = run_feeder };

    campaigns->feeder = (struct op){
        .kind = &kind,
        .context = campaigns,
        .urgency = URGENCY_BULK,
        .retries_on_failure = true,
    };
    engine_submit(campaigns->node->engine, &campaigns->feeder);
}
