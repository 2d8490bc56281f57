#include "core/files/files.h"
#include "features/campaigns/campaigns.h"

const char *const campaign_state_names[CAMPAIGN_STATE_COUNT] = {
    [CAMPAIGN_CHECKING] = "checking", [CAMPAIGN_READY] = "ready",
    [CAMPAIGN_REFUSED] = "refused",   [CAMPAIGN_SCHEDULED] = "scheduled",
    [CAMPAIGN_SENDING] = "sending",   [CAMPAIGN_PAUSED] = "paused",
    [CAMPAIGN_FINISHED] = "finished", [CAMPAIGN_CANCELLED] = "cancelled",
};

uint64_t campaign_wait_key(int64_t id)
{
    return (uint64_t)id;
}

uint64_t checker_wait_key(void)
{
    return txn_wait_key("campaign checker", "", "");
}

uint64_t feeder_wait_key(void)
{
    return txn_wait_key("campaign feeder", "", "");
}

enum campaign_state campaign_state_now(const struct campaign *campaign, const struct batch *batch)
{
    if (!campaign_state_is_active(campaign->state))
        return campaign->state;
    if (batch != NULL && batch->cancelled_by != NULL)
        return CAMPAIGN_CANCELLED;
    if (batch == NULL && campaign->batch_id != 0)
        return CAMPAIGN_FINISHED;

    /* A held or unknown message waits for a person, which may be for ever. */
    bool is_idle = batch == NULL ||
                   batch->counts.of[MEMBER_PENDING] == batch->counts.held + batch->counts.unknown;

    if (campaign->state != CAMPAIGN_SCHEDULED && campaign_is_stored_whole(campaign) && is_idle)
        return CAMPAIGN_FINISHED;
    return campaign->state;
}

void campaign_end(struct txn *txn, struct campaign *campaign, enum campaign_state state)
{
    struct list file_ids = list_of(txn->arena, campaign->options.file_id);

    REQUIRE(!campaign_state_is_active(state) && state != CAMPAIGN_CHECKING);
    if (campaign->state == CAMPAIGN_CHECKING) {
        files_count_uses(txn, &file_ids, -1);
        txn_signal(txn, campaign_wait_key(campaign->id), 0);
    }
    campaign->state = state;
    campaign->wake_at = 0;
    campaign->ended_at = txn->now_ms;
}

void campaign_activate(struct txn *txn, struct campaign *campaign)
{
    campaign->state = campaign->run_date > txn->date_ms ? CAMPAIGN_SCHEDULED : CAMPAIGN_SENDING;
    campaign->error = NULL;
    campaign->error_code = NULL;
    campaign->ended_at = 0;
    campaign->wake_at = txn->now_ms;
    txn_signal(txn, feeder_wait_key(), 0);
}
