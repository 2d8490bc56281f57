#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "base/text/uuid.h"
#include "features/campaigns/campaigns.h"
#include "messages/cost/prices.h"
#include "messages/templates/store.h"

#define PREVIEW_ROWS 20

struct list campaign_first_recipients(struct txn *txn, const struct campaign *campaign)
{
    const struct campaign_part *part = part_store_next(txn, campaign->id, 0, PART_WITH_RECIPIENTS);
    struct list all = part == NULL ? list_in(txn->arena) : part_unpack(txn->arena, part);
    struct list first = list_in(txn->arena);

    LIST_EACH (struct campaign_row, row, &all) {
        if (row->outcome == ROW_RECIPIENT && first.count < PREVIEW_ROWS)
            list_append(&first, row);
    }
    return first;
}

static void put_sample(struct buf *out, const struct messages *messages,
                       const struct campaign *campaign, const struct template *template,
                       const struct campaign_row *row)
{
    struct arena *arena = row->values.arena;
    struct message message = {
        .tenant = campaign->tenant,
        .recipient = row->to,
        .params = row_params(arena, &campaign->options, &campaign->fields, row),
    };
    struct err err;
    bool is_rendered =
        row_render(messages, arena, &campaign->options, template, &message, &err) == RC_OK;

    json_begin_object(out, NULL);
    json_put_int(out, "line", row->line);
    json_put_text(out, "to", row_shown_recipient(arena, row));
    json_put_text(out, "subject", message.subject);
    json_put_text(out, "text", is_rendered ? text_or(message.body, message.params) : NULL);
    json_put_text(out, "error", is_rendered ? NULL : err.detail);
    json_end_object(out);
}

/* The texts are rendered now, as a message goes out with its template's latest wording. */
static void put_details(struct txn *txn, struct op *op, const struct campaign *campaign)
{
    const struct campaigns *campaigns = AS_FEATURE(campaigns, op->context);
    const struct template *template =
        template_store_find(txn, campaign->tenant, campaign->options.template_name, DB_NO_LOCK);
    const struct caller *caller = request_of(op)->caller;
    bool is_masked = caller_is_masked(caller);
    bool may_see_template =
        template != NULL && (template->is_promotion || caller_may(caller, MAY_READ));
    bool has_preview = may_see_template && !is_masked && campaign->state != CAMPAIGN_CHECKING &&
                       campaign->state != CAMPAIGN_REFUSED;
    struct list rows = has_preview ? campaign_first_recipients(txn, campaign) : list_in(txn->arena);
    struct buf *out = &op->reply;

    json_put_raw(out, "options", is_masked ? NO_SLICE : slice_of(campaign->stored_options));
    json_put_raw(out, "layout", is_masked ? NO_SLICE : slice_of(campaign->layout));
    json_put_bool(out, "template_changed",
                  campaign->state != CAMPAIGN_CHECKING &&
                      (template == NULL || template->updated_at != campaign->template_version));
    json_begin_array(out, "preview");
    LIST_EACH (struct campaign_row, row, &rows)
        put_sample(out, campaigns->node->messages, campaign, template, row);
    json_end_array(out);
}

static void put_counts(struct buf *out, const struct campaign *campaign)
{
    static const char *const names[ROW_TITLE] = {
        [ROW_RECIPIENT] = "recipients",      [ROW_DUPLICATE] = "duplicates",
        [ROW_REFUSED] = "refused",           [ROW_SUPPRESSED] = "suppressed",
        [ROW_ALREADY_SENT] = "already_sent", [ROW_HIDDEN] = "hidden",
    };
    int64_t total = 0;

    json_begin_object(out, "counts");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_put_int(out, names[i], campaign->counts[i]);
        total += campaign->counts[i];
    }
    json_put_int(out, "rows", total);
    json_end_object(out);
    json_put_int(out, "segments", campaign->segments);
    json_put_real(out, "cost", fen_of(campaign->millifen));
    json_put_bool(out, "other_content", campaign->has_other_content);
}

static void put_progress(struct buf *out, const struct campaign *campaign,
                         const struct batch *batch)
{
    struct batch_counts counts = batch == NULL ? (struct batch_counts){ 0 } : batch->counts;
    int64_t stuck = counts.held + counts.unknown;

    json_put_text(out, "batch", uuid_of_id(out->arena, campaign->batch_id));
    json_begin_object(out, "progress");
    json_put_bool(out, "all_stored",
                  campaign->started_at != 0 && campaign_is_stored_whole(campaign));
    json_put_int(out, "queued", counts.of[MEMBER_PENDING] - stuck);
    json_put_int(out, "sent", counts.of[MEMBER_SUCCEEDED]);
    json_put_int(out, "failed", counts.of[MEMBER_FAILED] + stuck);
    json_put_int(out, "skipped", counts.of[MEMBER_SKIPPED]);
    json_end_object(out);
}

void campaign_view_put(struct txn *txn, struct op *op, const struct campaign *campaign,
                       bool is_detailed)
{
    const struct batch *batch =
        batch_control_find(txn, campaign->tenant, campaign->batch_id, DB_NO_LOCK);
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_id(out, "id", campaign->id);
    json_put_text(out, "name", mask_if(out->arena, campaign->name, is_masked));
    json_put_text(out, "state", campaign_state_names[campaign_state_now(campaign, batch)]);
    json_put_text(out, "template", campaign->options.template_name);
    json_put_text(out, "channel", channel_names[campaign->options.channel]);
    json_put_text(out, "file_name", is_masked ? NULL : campaign->file_name);
    json_put_text(out, "code", campaign->error_code);
    json_put_text(out, "error", is_masked ? NULL : campaign->error);
    put_counts(out, campaign);
    put_progress(out, campaign, batch);

    json_put_date(out, "run_at", campaign->run_date);
    if (campaign->rate_interval_us == 0)
        json_put_raw(out, "rate", NO_SLICE);
    else
        json_put_real(out, "rate", US_PER_SECOND / (double)campaign->rate_interval_us);
    json_put_text(out, "created_by", campaign->created_by);
    json_put_time(out, "created_at", campaign->created_at);
    if (is_detailed)
        put_details(txn, op, campaign);
    json_end_object(out);
}
