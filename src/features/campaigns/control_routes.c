/* These routes test, start, pause, resume and cancel a campaign. */
#include <math.h>

#include "core/api/action_log.h"
#include "features/campaigns/campaigns.h"
#include "messages/channels/recipient.h"
#include "messages/intake/intake.h"
#include "messages/records/view.h"

#define MIN_RATE 0.001
#define MAX_RATE 10000
#define SAME_RATE (-1)

/* A time that was chosen a moment ago may have passed while the form was open. */
#define LATENESS_ALLOWED_MS (10 * MINUTE_MS)

struct control {
    const char *reason;
    int64_t run_date;
    double rate; /* 0 removes the limit, and SAME_RATE leaves it as it is. */
    const char *to;
};

/* This is a locked campaign with its locked batch, which may be NULL. */
struct target {
    struct campaign *campaign;
    struct batch *batch;
    enum campaign_state state;
};

static struct target lock_target(struct txn *txn, struct op *op)
{
    struct target target = { .campaign =
                                 route_find_campaign(txn, request_of(op), DB_LOCK, &op->err) };

    if (target.campaign != NULL) {
        target.batch =
            batch_control_find(txn, target.campaign->tenant, target.campaign->batch_id, DB_LOCK);
        target.state = campaign_state_now(target.campaign, target.batch);
    }
    return target;
}

static void refuse_state(struct op *op, enum campaign_state state)
{
    err_coded(&op->err, RC_CONFLICT, "wrong_state", "this cannot be done to a campaign that is %s",
              campaign_state_names[state]);
}

static void log_action(struct txn *txn, struct op *op, const struct campaign *campaign,
                       const char *verb, int64_t affected)
{
    struct action action = action_by(txn, request_of(op), verb, INPUT_OF(control, op)->reason);

    action.subject = arena_printf(txn->arena, "campaigns/%" PRId64, campaign->id);
    action.affected = affected;
    actions_record(txn, action);
}

static void save(struct txn *txn, struct op *op, struct target target, const char *verb)
{
    const struct campaigns *campaigns = AS_FEATURE(campaigns, op->context);

    if (target.batch != NULL)
        batch_control_save(campaigns->node->jobs->batches, txn, target.batch);
    campaign_store_write(txn, DB_UPDATE, target.campaign);
    log_action(txn, op, target.campaign, verb, target.campaign->counts[ROW_RECIPIENT]);
    campaign_view_put(txn, op, target.campaign, true);
}

static void read_reason(struct request *request, struct fields *body)
{
    NEW_INPUT(control, request)->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_start(struct request *request, struct fields *body)
{
    struct control *input = NEW_INPUT(control, request);

    input->run_date = fields_time(body, "run_at");
    input->rate = fields_real(body, "rate", 0, MAX_RATE, SAME_RATE);
}

/* A wrong year or zone must not send a promotion at once. */
static enum rc check_time(const struct txn *txn, int64_t run_date, struct err *err)
{
    if (run_date == 0 ||
        (run_date > txn->date_ms - LATENESS_ALLOWED_MS && run_date < txn->date_ms + YEAR_MS))
        return RC_OK;
    err_set(err, RC_INVALID, "the time must be in the future, and within a year");
    return err_at(err, "/run_at");
}

/* The template may have gained a field since the check. */
static enum rc check_template(struct txn *txn, struct op *op, const struct campaign *campaign)
{
    const struct campaigns *campaigns = AS_FEATURE(campaigns, op->context);
    const struct template *template = route_find_template(txn, request_of(op), &campaign->options);
    const struct campaign_row *row = list_first(campaign_first_recipients(txn, campaign));

    if (template == NULL || row == NULL)
        return op->err.rc;

    struct message message = {
        .tenant = campaign->tenant,
        .recipient = row->to,
        .params = row_params(txn->arena, &campaign->options, &campaign->fields, row),
    };

    if (row_render(campaigns->node->messages, txn->arena, &campaign->options, template, &message,
                   &op->err) == RC_OK)
        return RC_OK;
    return err_wrap(&op->err, "the list no longer fits its template");
}

static void run_start(struct txn *txn, struct op *op)
{
    const struct control *input = INPUT_OF(control, op);
    struct target target = lock_target(txn, op);
    struct campaign *campaign = target.campaign;

    if (campaign == NULL)
        return;

    /* Start has been pressed twice. A new time would be a different wish, and comes too late. */
    if ((target.state == CAMPAIGN_SENDING || target.state == CAMPAIGN_FINISHED) &&
        input->run_date <= txn->date_ms) {
        campaign_view_put(txn, op, campaign, true);
        return;
    }
    if (target.state != CAMPAIGN_READY && target.state != CAMPAIGN_SCHEDULED) {
        refuse_state(op, target.state);
        return;
    }
    if (check_time(txn, input->run_date, &op->err) != RC_OK ||
        check_template(txn, op, campaign) != RC_OK)
        return;

    if (input->rate > 0)
        campaign->rate_interval_us = rate_per_second(fmax(input->rate, MIN_RATE), 0).interval_us;
    else if (input->rate == 0)
        campaign->rate_interval_us = 0;
    campaign->run_date = max_i64(input->run_date, txn->date_ms);
    campaign->started_at = txn->now_ms;
    campaign_activate(txn, campaign);
    save(txn, op, target, "start");
}

static void run_pause(struct txn *txn, struct op *op)
{
    struct target target = lock_target(txn, op);

    if (target.campaign == NULL)
        return;
    if (!campaign_state_is_active(target.state)) {
        refuse_state(op, target.state);
        return;
    }
    target.campaign->state = CAMPAIGN_PAUSED;
    if (target.batch != NULL)
        target.batch->is_paused = true;
    save(txn, op, target, "pause");
}

static void run_resume(struct txn *txn, struct op *op)
{
    struct target target = lock_target(txn, op);

    if (target.campaign == NULL)
        return;
    if (!campaign_state_is_active(target.state)) {
        refuse_state(op, target.state);
        return;
    }
    if (target.batch != NULL && target.batch->is_paused && target.batch->walk.kind == WALK_RETRY) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "its batch is being retried; try again when that is done");
        return;
    }
    if (check_template(txn, op, target.campaign) != RC_OK)
        return;

    if (target.batch != NULL && target.batch->is_paused)
        batch_unpause(target.batch, moment_of(txn));
    campaign_activate(txn, target.campaign);
    save(txn, op, target, "resume");
}

static void run_cancel(struct txn *txn, struct op *op)
{
    struct target target = lock_target(txn, op);
    struct batch *batch = target.batch;

    if (target.campaign == NULL)
        return;
    if (target.state == CAMPAIGN_REFUSED || target.state == CAMPAIGN_FINISHED) {
        refuse_state(op, target.state);
        return;
    }

    if (batch != NULL && batch->cancelled_by == NULL && batch->finished_at == 0) {
        struct batch_command command = {
            .actor = request_of(op)->caller->name,
            .reason = INPUT_OF(control, op)->reason,
            .count = batch->counts.of[MEMBER_PENDING],
        };

        batch_cancel(batch, moment_of(txn), command);
    }
    if (batch != NULL)
        batch->is_sealed = true;
    campaign_end(txn, target.campaign, CAMPAIGN_CANCELLED);
    save(txn, op, target, "cancel");
}

static void read_test(struct request *request, struct fields *body)
{
    NEW_INPUT(control, request)->to = fields_text(body, "to", RECIPIENT_MAX_SIZE);
    fields_require(body, "to");
}

/* A test has the first recipient's values, and goes ahead of the promotions that are waiting. */
static struct message_draft draft_test(struct txn *txn, const struct campaign *campaign,
                                       const struct campaign_row *row, const char *recipient)
{
    const struct campaign_options *options = &campaign->options;

    return (struct message_draft){
        .draft = {
            .creation = { .id = txn_new_id(txn), .is_new = true },
            .priority = kind_defaults[KIND_NOTICE].priority,
            .ttl_ms = HOUR_MS,
            .flags = kind_defaults[options->kind].job_flags | JOB_IS_TRIAL,
        },
        .message = {
            .tenant = campaign->tenant,
            .channel = options->channel,
            .kind = options->kind,
            .recipient = recipient,
        },
        .content = {
            .template_name = options->template_name,
            .params = row_params(txn->arena, options, &campaign->fields, row),
            .subject = options->subject,
        },
        .pointer = "",
    };
}

static void run_test(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(campaigns, op->context)->node->messages;
    const struct campaign *campaign =
        route_find_campaign(txn, request_of(op), DB_NO_LOCK, &op->err);
    const char *fault = NULL;

    if (campaign == NULL || route_find_template(txn, request_of(op), &campaign->options) == NULL)
        return;

    const struct campaign_row *row = list_first(campaign_first_recipients(txn, campaign));
    const char *recipient =
        recipient_parse(txn->arena, campaign->options.channel, INPUT_OF(control, op)->to,
                        messages->settings->default_country, &fault);

    if (recipient == NULL) {
        err_set(&op->err, RC_INVALID, "\"%s\" %s", "to", fault);
        err_at(&op->err, "/to");
        return;
    }
    if (row == NULL || campaign->state == CAMPAIGN_CHECKING) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "the campaign has no recipient whose text a test could use");
        return;
    }

    struct message_draft draft = draft_test(txn, campaign, row, recipient);
    struct list drafts = list_of(txn->arena, &draft);
    struct intake intake = intake_open(messages, txn, &drafts);

    intake_add(&intake, &drafts, INTAKE_REFUSE_REQUEST, &op->err);
    intake_close(&intake);
    if (op->err.rc != RC_OK)
        return;
    log_action(txn, op, campaign, "test", 1);
    op->has_created = true;
    message_view_put(&op->reply, list_first(intake.made), false);
}

#define AFTER_JOBS(function) (&(const struct op_kind){ .stage = STAGE_BATCHES, .run = (function) })

const struct route campaign_control_routes[] = {
    { "POST", "/v1/campaigns/{id}/test", MAY_CAMPAIGN, .read = read_test,
      .kind = OP_WRITE(run_test) },
    { "POST", "/v1/campaigns/{id}/start", MAY_CAMPAIGN, .read = read_start,
      .kind = AFTER_JOBS(run_start) },
    { "POST", "/v1/campaigns/{id}/pause", MAY_CAMPAIGN, .read = read_reason,
      .kind = AFTER_JOBS(run_pause), .urgency = URGENCY_VITAL },
    { "POST", "/v1/campaigns/{id}/resume", MAY_CAMPAIGN, .read = read_reason,
      .kind = AFTER_JOBS(run_resume) },
    { "POST", "/v1/campaigns/{id}/cancel", MAY_CAMPAIGN, .read = read_reason,
      .kind = AFTER_JOBS(run_cancel), .urgency = URGENCY_VITAL },
    { 0 },
};
