/* These routes list providers with their health, and pause and resume them. */
#include "messages/routes/routes.h"

#include "base/text/text.h"
#include "core/api/page.h"
#include "core/jobs/health_store.h"
#include "core/jobs/runner/runner.h"
#include "core/jobs/view.h"
#include "messages/delivery/delivery.h"

struct pause_request {
    const struct provider *provider;
    const char *reason;
};

static void put_provider(struct txn *txn, struct buf *out, const struct provider *provider,
                         const struct health *health)
{
    json_begin_object(out, NULL);
    json_put_text(out, "name", provider->name);
    json_put_text(out, "type", provider->type->name);
    json_begin_array(out, "channels");
    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (provider_has_channel(provider, channel))
            json_put_text(out, NULL, channel_names[channel]);
    }
    json_end_array(out);
    json_put_bool(out, "shared", provider->tenant == NULL);
    json_put_bool(out, "receipts", provider->hook_secret != NULL);

    health_view_put_members(out, health, txn->now_ms);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct list *providers = messages->settings->providers;
    struct list healths = providers_read_health(txn, providers);

    page_begin(&op->reply);
    for (size_t i = 0; i < providers->count; i++) {
        const struct provider *provider = providers->items[i];

        if (!provider->is_default && provider_serves(provider, request_of(op)->caller->tenant))
            put_provider(txn, &op->reply, provider, healths.items[i]);
    }
    page_end(&op->reply, NULL);
}

static void read_pause_request(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const char *name = request->params[0];
    const struct provider *provider = message_settings_provider(messages->settings, name);
    struct pause_request *input = NEW_INPUT(pause_request, request);

    input->provider = provider;
    input->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    if (provider == NULL || !provider_serves(provider, request->caller->tenant)) {
        err_set(body->err, RC_NOT_FOUND, "there is no provider %s",
                text_printable(request->arena, name, PROVIDER_NAME_MAX_SIZE));
    } else if (provider->tenant == NULL && !caller_may(request->caller, MAY_OPERATE)) {
        err_set(body->err, RC_FORBIDDEN,
                "the provider %s is shared by all tenants, so this needs the role operator; or "
                "give the provider a \"tenant\" in the settings",
                name);
    }
}

static void change_health(struct txn *txn, struct op *op, bool pauses)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct pause_request *input = INPUT_OF(pause_request, op);
    struct health *health = health_store_lock(txn, &input->provider->destination);
    enum health_state before = health->state;
    struct action action =
        action_by(txn, request_of(op), pauses ? "pause" : "resume", input->reason);

    if (pauses)
        health_pause(health, arena_printf(txn->arena, "paused by %s", action.actor), txn->now_ms);
    else
        health_resume(health, txn->now_ms);
    health_store_save(messages->jobs, txn, &input->provider->destination, health, before);
    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (provider_has_channel(input->provider, channel))
            jobs_signal_runners(messages->jobs, txn, &messages->queues[channel]);
    }

    action.subject = input->provider->destination.subject;
    actions_record(txn, action);
    put_provider(txn, &op->reply, input->provider, health);
}

static void run_pause(struct txn *txn, struct op *op)
{
    change_health(txn, op, true);
}

static void run_resume(struct txn *txn, struct op *op)
{
    change_health(txn, op, false);
}

const struct route provider_routes[] = {
    { "GET", "/v1/providers", MAY_READ, .kind = OP_READ(run_list) },
    { "POST", "/v1/providers/{name}/pause", MAY_PAUSE, .read = read_pause_request,
      .kind = OP_WRITE(run_pause), .urgency = URGENCY_VITAL },
    { "POST", "/v1/providers/{name}/resume", MAY_PAUSE, .read = read_pause_request,
      .kind = OP_WRITE(run_resume), .urgency = URGENCY_VITAL },
    { 0 },
};
