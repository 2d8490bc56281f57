/* These routes make, read and delete campaigns. */
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "core/files/files.h"
#include "features/campaigns/campaigns.h"
#include "messages/templates/store.h"

#define TENANT_MAX_CHECKING 20
#define MAX_OPTIONS_SIZE (128 * KIB)

struct new_campaign {
    struct campaign_options options;
    int64_t id;
};

static bool sees_only_promotions(const struct caller *caller)
{
    return !caller_may(caller, MAY_READ);
}

struct campaign *route_find_campaign(struct txn *txn, const struct request *request,
                                     enum db_locking locking, struct err *err)
{
    struct campaign *campaign =
        campaign_store_find(txn, request_parse_id(request->params[0]), locking);

    if (campaign != NULL && text_is(campaign->tenant, request->caller->tenant) &&
        (campaign->is_promotion || !sees_only_promotions(request->caller)))
        return campaign;
    err_set(err, RC_NOT_FOUND, "there is no campaign %.40s", request->params[0]);
    return NULL;
}

const struct template *route_find_template(struct txn *txn, struct request *request,
                                           const struct campaign_options *options)
{
    const struct template *template =
        template_store_find(txn, request->caller->tenant, options->template_name, DB_NO_LOCK);

    if (template != NULL && (template->is_promotion || !sees_only_promotions(request->caller)))
        return template;
    err_coded(&request->op.err, RC_INVALID, "unknown_template", "there is no template %s",
              options->template_name);
    err_at(&request->op.err, "/template");
    return NULL;
}

/* A topic would withdraw the shop's notices, and a webhook would carry the shop's signature. */
static bool is_plain_promotion(const struct campaign_options *options)
{
    return options->kind == KIND_PROMOTION && !options->has_topic &&
           !channels[options->channel]->has_receivers;
}

static void read_new(struct request *request, struct fields *body)
{
    struct new_campaign *input = NEW_INPUT(new_campaign, request);

    input->options = campaign_options_read(body, request->body);
    request_allow_wait(request, fields_duration(body, "wait", 0, MINUTE_MS, 0));
    if (!fields_ok(body))
        return;
    if (request->body.size > MAX_OPTIONS_SIZE)
        err_set(body->err, RC_TOO_LARGE, "the body is larger than the limit of %zu bytes",
                MAX_OPTIONS_SIZE);
    else if (!is_plain_promotion(&input->options) && !caller_may(request->caller, MAY_SEND))
        err_set(body->err, RC_FORBIDDEN,
                "your role may send only promotions, with no topic and not to webhooks");
}

static void run_watch(struct txn *txn, struct op *op)
{
    const struct campaign *campaign =
        campaign_store_find(txn, INPUT_OF(new_campaign, op)->id, DB_NO_LOCK);

    if (campaign == NULL) {
        err_set(&op->err, RC_NOT_FOUND, "the campaign has been deleted");
    } else if (campaign->state == CAMPAIGN_CHECKING && txn_may_wait(txn, op)) {
        txn_wait(op, campaign_wait_key(campaign->id), UNLIMITED);
    } else {
        op->has_created = true;
        campaign_view_put(txn, op, campaign, true);
    }
}

static const struct stored_file *check_new(struct txn *txn, struct request *request,
                                           const struct campaign_options *options)
{
    const char *tenant = request->caller->tenant;
    const struct template *template = route_find_template(txn, request, options);
    struct err *err = &request->op.err;

    if (template != NULL)
        campaign_options_fields(options, txn->arena, template, err);
    if (err->rc != RC_OK)
        return NULL;
    if (campaign_store_count_checking(txn, tenant) >= TENANT_MAX_CHECKING) {
        err_set(err, RC_TOO_MANY, "%d lists are waiting to be checked, which is the limit",
                TENANT_MAX_CHECKING);
        err->retry_after_ms = SECOND_MS;
        return NULL;
    }

    const struct stored_file *file = files_find(txn, tenant, options->file_id, DB_LOCK);

    if (file == NULL) {
        err_coded(err, RC_INVALID, "unknown_file",
                  "the file is gone, or was never uploaded; upload it again");
        err_at(err, "/file");
    }
    return file;
}

static void run_new(struct txn *txn, struct op *op)
{
    static const struct op_kind watch_kind = { .stage = STAGE_WATCH, .run = run_watch };
    struct new_campaign *input = INPUT_OF(new_campaign, op);
    struct request *request = request_of(op);
    const struct stored_file *file = check_new(txn, request, &input->options);

    if (file == NULL)
        return;

    struct list file_ids = list_of(txn->arena, file->id);
    struct campaign campaign = {
        .id = txn_new_id(txn),
        .tenant = request->caller->tenant,
        .name = input->options.name,
        .is_promotion = input->options.kind == KIND_PROMOTION,
        .created_by = request->caller->name,
        .created_at = txn->now_ms,
        .file_name = file->name,
        .stored_options = arena_text(txn->arena, request->body),
    };

    input->id = campaign.id;
    files_count_uses(txn, &file_ids, 1);
    campaign_store_write(txn, DB_INSERT, &campaign);
    txn_signal(txn, checker_wait_key(), 0);
    txn_continue(op, &watch_kind);
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct campaign *campaign =
        route_find_campaign(txn, request_of(op), DB_NO_LOCK, &op->err);

    if (campaign != NULL)
        campaign_view_put(txn, op, campaign, true);
}

static void put_listed(struct txn *txn, struct op *op, void *campaign)
{
    campaign_view_put(txn, op, campaign, false);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    struct list found = campaign_store_list(txn, caller->tenant, sees_only_promotions(caller),
                                            *INPUT_OF(page_request, op));

    page_write_selected(txn, op, found, offsetof(struct campaign, id), put_listed);
}

/* Pruning may have finished the deletion meanwhile. */
static void run_delete_rest(struct txn *txn, struct op *op)
{
    struct campaign *campaign =
        campaign_store_find(txn, request_parse_id(request_of(op)->params[0]), DB_LOCK);

    if (campaign != NULL && !campaign_store_delete_slice(txn, campaign))
        txn_continue(op, op->kind);
    else
        buf_add_text(&op->reply, "{}");
}

static void run_delete(struct txn *txn, struct op *op)
{
    static const struct op_kind rest_kind = { .run = run_delete_rest };
    struct campaign *campaign = route_find_campaign(txn, request_of(op), DB_LOCK, &op->err);

    if (campaign == NULL)
        return;

    const struct batch *batch =
        batch_control_find(txn, campaign->tenant, campaign->batch_id, DB_NO_LOCK);
    struct action action = action_by(txn, request_of(op), "delete", NULL);

    if (campaign_state_is_active(campaign_state_now(campaign, batch))) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "the campaign has been started; cancel it first");
        return;
    }

    /* A draft is of no interest to the log. */
    action.subject = arena_printf(txn->arena, "campaigns/%" PRId64, campaign->id);
    if (campaign->started_at != 0)
        actions_record(txn, action);
    campaign_store_delete_slice(txn, campaign);
    txn_continue(op, &rest_kind);
}

const struct route campaign_routes[] = {
    { "POST", "/v1/campaigns", MAY_CAMPAIGN, .read = read_new, .kind = OP_WRITE(run_new) },
    { "GET", "/v1/campaigns", MAY_READ_MARKETING, .read = page_read_plain,
      .kind = OP_READ(run_list) },
    { "GET", "/v1/campaigns/{id}", MAY_READ_MARKETING, .kind = OP_READ(run_get) },
    { "DELETE", "/v1/campaigns/{id}", MAY_CAMPAIGN, .kind = OP_WRITE(run_delete) },
    { 0 },
};
