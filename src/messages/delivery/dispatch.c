#include "core/jobs/store/job_store.h"
#include "messages/channels/phone.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/content.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"
#include "messages/policy/unsubscribe_link.h"
#include "messages/records/store.h"
#include "messages/templates/store.h"
#include "messages/usage/budget_check.h"

/* While an older message of its topic is being sent, a message checks again this often. */
#define TOPIC_WAIT_MS 250

/* While another node logs in to its provider, a message checks again this often. */
#define LOGIN_WAIT_MS 100

/* An e-mail gets a millisecond longer for each this many bytes that are attached: 1 Mbit/s. */
#define ATTACHED_BYTES_PER_MS 100

/* A dispatch handles the messages that one tenant's runner has just started on one channel. */
struct dispatch {
    const struct messages *messages;
    struct runner *runner;
    struct txn *txn;
    struct provider_picker picker;
    struct receivers receivers;
    struct slice receivers_root;
    struct map suppressions;
    struct map templates;
    struct map access_tokens;
    struct budget_check budgets;
    struct usage_changes usage;
    int64_t quiet_ms;
    struct list changed; /* These messages must be stored, as well as their jobs. */
    struct list status_queries;
};

static bool is_predecessor_running(struct txn *txn, const struct message *message)
{
    if (message->after_id == 0)
        return false;

    const struct job *older = job_store_find(txn, message->tenant, message->after_id, DB_NO_LOCK);

    return older != NULL && older->state == JOB_RUNNING;
}

/* Returns how long the message must wait, whichever provider is free. */
static int64_t delay_for(struct dispatch *dispatch, struct message *message)
{
    if (message->kind == KIND_PROMOTION && dispatch->quiet_ms > 0 &&
        (message->job->flags & JOB_IS_TRIAL) == 0)
        return dispatch->quiet_ms;
    if (is_predecessor_running(dispatch->txn, message))
        return TOPIC_WAIT_MS;

    /* A person who retries has taken the risk of a second copy. */
    if (message->job->original->ended_by == ENDED_BY_PERSON)
        return 0;

    int64_t query_ms =
        status_query_open(dispatch->messages, dispatch->txn, message, &dispatch->status_queries);

    if (query_ms > 0)
        list_append(&dispatch->changed, message);
    return query_ms;
}

static struct outgoing outgoing_for(const struct dispatch *dispatch, const struct message *message,
                                    const struct provider *provider)
{
    struct arena *arena = dispatch->txn->arena;
    const struct job *job = message->job;
    const char *payload = job->payload_size == 0 ? NULL : arena_text(arena, job->payload);
    const struct channel *channel = channel_of(message);

    return (struct outgoing){
        .provider = provider,
        .id = message->id,
        .created_at = job->created_at,
        .expires_at = job->expires_at,
        .channel = message->channel,
        .recipient = message->recipient,
        .to = recipient_shown(arena, message->recipient, false),
        .national_to =
            channel->has_phone_numbers
                ? phone_national(message->recipient, dispatch->messages->settings->default_country)
                : NULL,
        .reference = message->reference,
        .text = message->body,
        .subject = message->subject,
        .html = channel->has_html ? payload : NULL,
        .payload = channel->has_payload ? payload : NULL,
        .params = params_list(arena, message->params),
        .extras = extras_parse(arena, message->extras),
        .unsubscribe_url =
            channel->has_attachments
                ? unsubscribe_link_for(dispatch->messages->node->site, arena, message)
                : NULL,
        .engine = dispatch->messages->node->engine,
        .timeout_ms = provider->timeout_ms,
        .is_promotion = message->kind == KIND_PROMOTION,
        .receiver_key = channel->has_receivers ? receiver_key(arena, dispatch->receivers_root,
                                                              message->tenant, message->recipient)
                                               : NO_SLICE,
    };
}

/* Texts of one kind wait together, so a campaign that is out of money holds up nothing else. */
static void wait_for_budget(struct dispatch *dispatch, const struct message *message,
                            const struct budget *budget)
{
    struct txn *txn = dispatch->txn;
    struct job *job = message->job;
    int64_t within_ms = jobs_policy(dispatch->messages->jobs, txn, job).within_ms;
    int64_t left_ms = job->first_due_at + within_ms - txn->now_ms;
    struct wait_reason reason = {
        .key = arena_printf(txn->arena, "budget %s", message_kind_names[message->kind]),
        .wait_ms = min_i64(left_ms, budget_renews_in_ms(&dispatch->budgets, budget)),
    };

    if (left_ms > 0)
        runner_block(dispatch->runner, job, reason);
    else
        job_refuse(job, moment_of(txn),
                   job->error_class == CLASS_UNKNOWN ? CLASS_UNKNOWN : CLASS_BALANCE,
                   "its budget was still used up when \"within\" had passed");
}

/* Charges the attempt, or makes the message wait and returns false. */
static bool charge(struct dispatch *dispatch, struct message *message, struct outgoing *outgoing)
{
    if (!channel_of(message)->has_segments)
        return true;

    message->segments = provider_count_segments(dispatch->txn->arena, outgoing->provider, message);
    outgoing->charge = charge_for(message, outgoing->provider, dispatch->budgets.today);

    const struct budget *used_up = budget_check_spend(&dispatch->budgets, &outgoing->charge);

    if (used_up != NULL)
        wait_for_budget(dispatch, message, used_up);
    else
        usage_add(&dispatch->usage, &outgoing->charge);
    return used_up == NULL;
}

/* Gives the attempt the provider's access token, or makes the message wait and returns false. */
static bool authorize(struct dispatch *dispatch, struct job *job, struct outgoing *outgoing)
{
    const struct provider *provider = outgoing->provider;

    if (provider->login_name == NULL)
        return true;

    struct access_token_use use =
        access_tokens_take(dispatch->txn, &dispatch->access_tokens, provider, job);
    struct wait_reason reason = {
        .key = arena_printf(dispatch->txn->arena, "login %s", provider->name),
        .wait_ms = LOGIN_WAIT_MS,
        .blocks_queue = dispatch->picker.providers.count == 1,
    };

    outgoing->access_token = use.token;
    if (use.must_wait)
        runner_block(dispatch->runner, job, reason);
    return !use.must_wait;
}

/* A login or an attachment takes time that the usual time-out and lease do not allow for. */
static void allow_more_time(const struct txn *txn, struct job *job, struct outgoing *outgoing)
{
    int64_t more_ms = 0;

    LIST_EACH (struct attachment, attachment, &outgoing->extras.attachments)
        more_ms += attachment->size / ATTACHED_BYTES_PER_MS;
    outgoing->timeout_ms += more_ms;

    if (outgoing->provider->login_name != NULL && outgoing->access_token == NULL)
        more_ms += outgoing->provider->timeout_ms;
    if (more_ms > 0)
        job_extend(job, moment_of(txn), job->wake_at - txn->now_ms + more_ms);
}

static bool is_edited(const struct message *message)
{
    const struct message *original = message->original;

    return g_strcmp0(message->body, original->body) != 0 ||
           g_strcmp0(message->subject, original->subject) != 0 ||
           g_strcmp0(message->params, original->params) != 0 ||
           message->segments != original->segments;
}

static void send_now(struct dispatch *dispatch, struct message *message,
                     const struct template *template, struct provider_choice choice)
{
    struct txn *txn = dispatch->txn;
    const char *name = choice.provider->name;
    struct outgoing outgoing = outgoing_for(dispatch, message, choice.provider);

    outgoing.template_id = template_vendor_id(txn->arena, template, name);
    if (outgoing.template_id != NULL) {
        struct vendor_params picked =
            template_vendor_params(txn->arena, template, name, &outgoing.params);

        if (picked.missing != NULL) {
            job_refuse(message->job, moment_of(txn), CLASS_CONTENT,
                       arena_printf(txn->arena, "the template %s now needs the parameter %s",
                                    message->template_name, picked.missing));
            return;
        }
        outgoing.params = picked.params;
        outgoing.has_ordered_params = picked.is_ordered;
    }

    if (!authorize(dispatch, message->job, &outgoing) || !charge(dispatch, message, &outgoing))
        return;

    outgoing.copies = copies_choose(txn, message, &outgoing.extras);
    allow_more_time(txn, message->job, &outgoing);
    if (message->status_query_id != 0 || is_edited(message)) {
        message->status_query_id = 0;
        list_append(&dispatch->changed, message);
    }
    message->job->provider = name;
    outgoing.has_fallback = choice.has_fallback;

    struct attempt *attempt = send_start(dispatch->runner, txn, message, &outgoing);

    circuit_pass(choice.circuit, message->job);
    attempt_add_target(attempt, choice.circuit);
    receivers_pass(&dispatch->receivers, message, attempt);
}

static void route_to_provider(struct dispatch *dispatch, struct message *message)
{
    struct moment at = moment_of(dispatch->txn);
    struct job *job = message->job;
    const struct template *template =
        !channel_of(message)->has_vendor_templates
            ? NULL
            : template_store_find_cached(dispatch->txn, &dispatch->templates, message->tenant,
                                         message->template_name);

    /* Marketers choose the vendors' ids in such a template too. */
    if (template != NULL && template->is_promotion && message->kind != KIND_PROMOTION)
        template = NULL;

    struct provider_choice choice = provider_picker_choose(&dispatch->picker, message, template);

    receivers_check(&dispatch->receivers, message, &choice);

    /* It can lack a provider only if the settings or its template changed after it was posted. */
    if (choice.provider == NULL)
        job_refuse(job, at, CLASS_CONTENT, "no provider can send this content");
    else if (choice.is_blocked)
        runner_block(dispatch->runner, job, choice.block);
    else
        send_now(dispatch, message, template, choice);
}

static void dispatch_one(struct dispatch *dispatch, struct message *message)
{
    struct moment at = moment_of(dispatch->txn);
    const char *suppressed = suppressions_check(&dispatch->suppressions, message);

    if (suppressed != NULL) {
        job_fail_by_policy(message->job, at, CLASS_INVALID_RECIPIENT, suppressed);
        message->job->is_unwelcome =
            message->fallbacks != NULL && suppressions_forbid_fallback(dispatch->txn, message);
        return;
    }

    int64_t delay_ms = delay_for(dispatch, message);

    if (delay_ms > 0)
        job_snooze(message->job, at, delay_ms);
    else if (dispatch->picker.providers.count == 0)
        job_refuse(message->job, at, CLASS_PERMANENT,
                   "no provider serves this tenant on this channel");
    else if (content_refresh(dispatch->messages, dispatch->txn, &dispatch->templates, message))
        route_to_provider(dispatch, message);
}

void dispatch_start(void *context, struct runner *runner, struct txn *txn,
                    const struct list *started)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    const struct message_settings *settings = messages->settings;
    enum channel_id channel = (enum channel_id)(runner->queue - messages->queues);
    struct list providers =
        message_settings_providers(settings, txn->arena, runner->tenant, channel);
    struct list due = message_store_of_jobs(txn, started);
    struct dispatch dispatch = {
        .messages = messages,
        .runner = runner,
        .txn = txn,
        .picker = provider_picker_open(runner, txn, &providers),
        .suppressions = suppressions_load(txn, &due),
        .templates = map_in(txn->arena),
        .access_tokens = map_in(txn->arena),
        .usage = usage_changes_in(txn),
        .quiet_ms =
            channels[channel]->is_local ? 0 : quiet_hours_wait_ms(&settings->quiet, txn->date_ms),
        .changed = list_in(txn->arena),
        .status_queries = list_in(txn->arena),
    };

    if (channels[channel]->has_segments)
        dispatch.budgets = budget_check_open(messages, txn, runner->tenant);
    if (channels[channel]->has_receivers) {
        const struct provider *first = list_first(providers);

        dispatch.receivers = receivers_open(runner, txn, &due, &first->receivers_breaker,
                                            settings->concurrency[channel]);
        dispatch.receivers_root = receiver_keys_root(txn);
    }

    LIST_EACH (struct message, message, &due)
        dispatch_one(&dispatch, message);

    circuits_close(&dispatch.picker.circuits);
    circuits_close(&dispatch.receivers.circuits);
    usage_write(&dispatch.usage);
    message_store_update(txn, &dispatch.changed);
    jobs_save(messages->jobs, txn, &dispatch.status_queries);
}
