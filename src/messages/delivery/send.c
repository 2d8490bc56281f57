#include "base/hash.h"
#include "base/text/text.h"
#include "core/jobs/health_store.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/opt_outs.h"
#include "messages/usage/usage.h"

static struct verdict judge(struct attempt *attempt)
{
    struct outgoing *outgoing = attempt->subject;
    const struct provider_type *type = outgoing->provider->type;
    struct verdict verdict = type->judge(outgoing, &attempt->transfer);

    if (type->has_account && (verdict.class == CLASS_BALANCE || verdict.class == CLASS_AUTH))
        verdict.blame = BLAME_ACCOUNT;

    /* An unknown refusal that is retried anyway is blamed like a 500, whatever it says. */
    if (verdict.class == CLASS_TRANSIENT && verdict.blame == BLAME_ODD_REFUSAL)
        verdict.blame = BLAME_UNCLEAR;
    verdict.is_unwelcome = outgoing->has_opted_out && outgoing->is_promotion;
    verdict.has_fallback = outgoing->has_fallback &&
                           (verdict.class == CLASS_TRANSIENT || verdict.blame == BLAME_ODD_REFUSAL);
    return verdict;
}

static void on_sent(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    struct verdict verdict = judge(attempt);

    /* That is no fault of the message or of the account, unless the token is a new one. */
    if (outgoing->is_token_stale && outgoing->token_ttl_ms == 0)
        attempt_snooze(attempt);
    else
        attempt_end(attempt, verdict);
}

static void transfer_message(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;

    attempt->transfer.timeout_ms = outgoing->timeout_ms;
    outgoing->provider->type->compose(outgoing, clock_wall_ms(), &attempt->transfer);
    attempt_transfer_then(attempt, on_sent);
}

static void on_login(struct attempt *attempt)
{
    struct outgoing *outgoing = attempt->subject;
    struct verdict verdict = outgoing->provider->type->judge_login(outgoing, &attempt->transfer);

    if (verdict.class == CLASS_NONE) {
        attempt_reset_transfer(attempt);
        transfer_message(attempt);
    } else {
        verdict.has_fallback = outgoing->has_fallback && verdict.class == CLASS_TRANSIENT;
        attempt_end(attempt, verdict);
    }
}

static void begin(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    const struct provider *provider = outgoing->provider;

    if (provider->type->compose == NULL) {
        attempt_end(attempt, judge(attempt));
    } else if (provider->login_name != NULL && outgoing->access_token == NULL) {
        attempt->transfer.timeout_ms = provider->timeout_ms;
        provider->type->compose_login(provider, &attempt->transfer);
        attempt_transfer_then(attempt, on_login);
    } else {
        transfer_message(attempt);
    }
}

static struct outgoing copy_outgoing(struct arena *arena, const struct outgoing *source)
{
    struct outgoing copy = *source;

    copy.arena = arena;
    copy.recipient = arena_strdup(arena, source->recipient);
    copy.to = arena_strdup(arena, source->to);
    copy.national_to = arena_strdup(arena, source->national_to);
    copy.reference = arena_strdup(arena, source->reference);
    copy.text = arena_strdup(arena, source->text);
    copy.subject = arena_strdup(arena, source->subject);
    copy.html = arena_strdup(arena, source->html);
    copy.payload = arena_strdup(arena, source->payload);
    copy.receiver_key = arena_copy(arena, source->receiver_key);
    copy.template_id = arena_strdup(arena, source->template_id);
    copy.charge.tenant = arena_strdup(arena, source->charge.tenant);
    copy.charge.template_name = arena_strdup(arena, source->charge.template_name);

    copy.access_token = arena_strdup(arena, source->access_token);
    copy.unsubscribe_url = arena_strdup(arena, source->unsubscribe_url);
    copy.extras = extras_parse(arena, arena_strdup(arena, extras_write(&source->extras)));

    copy.copies = list_in(arena);
    LIST_EACH (const char, address, &source->copies)
        list_append(&copy.copies, arena_strdup(arena, address));
    copy.params = list_in(arena);
    LIST_EACH (struct text_pair, param, &source->params)
        params_add(&copy.params, arena_strdup(arena, param->name),
                   arena_strdup(arena, param->value));
    return copy;
}

/* The messages of one campaign differ in their params, but a vendor refuses them alike. A shop may
 * have one template for all its codes, so other messages are told apart by their params too. */
static uint64_t content_hash(const struct message *message)
{
    if (message->job->batch_id != 0)
        return hash_mix((uint64_t)message->job->batch_id);
    if (message->template_name != NULL && message->kind == KIND_PROMOTION)
        return hash_bytes(0, slice_of(message->template_name));

    uint64_t hash = hash_bytes(0, slice_of(message->subject));

    return hash_bytes(hash_bytes(hash, slice_of(message->body)), slice_of(message->params));
}

struct attempt *send_start(struct runner *runner, struct txn *txn, const struct message *message,
                           const struct outgoing *source)
{
    struct attempt *attempt = attempt_new(runner, txn, message->job, begin);
    struct outgoing *outgoing = arena_alloc(attempt->arena, sizeof *outgoing);

    *outgoing = copy_outgoing(attempt->arena, source);
    attempt->subject = outgoing;
    attempt->item.content = (uint16_t)content_hash(message);
    attempt->item.recipient = (uint16_t)hash_bytes(0, slice_of(message->recipient));
    return attempt;
}

bool send_is_stale(void *context, const struct attempt *attempt)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    const struct outgoing *outgoing = attempt->subject;

    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (provider == outgoing->provider)
            return false;
    }
    return true;
}

static void suppress(struct txn *txn, const struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    struct suppression_cause cause = {
        .kind = outgoing->has_opted_out ? SUPPRESSION_OPT_OUT : SUPPRESSION_INVALID,
        .actor = outgoing->provider->name,
        .reason = text_excerpt(txn->arena, slice_of(attempt->report.verdict.error), JOB_MAX_ERROR),
    };

    if (outgoing->has_opted_out)
        opt_outs_add(txn, attempt->runner->tenant, outgoing->recipient, cause);
    else
        suppressions_add(txn, attempt->runner->tenant, outgoing->recipient, cause);
}

static void raise_unreadable_alert(const struct messages *messages, struct txn *txn,
                                   const struct provider *provider)
{
    struct alert_draft draft = {
        .cause = { provider->tenant, "provider_unreadable", provider->name },
        .subject = provider->destination.subject,
        .detail = arena_printf(txn->arena,
                               "bida cannot tell whether the replies of the provider %s mean that "
                               "a message was sent, so those messages stop as unknown. Describe a "
                               "successful reply in the provider's \"success\" setting.",
                               provider->name),
        .lasts_ms = DAY_MS,
    };

    health_store_lock(txn, &provider->destination); /* Two nodes then raise only one alert. */
    alerts_raise(messages->node->alerts, txn, draft);
}

static struct receipt *receipt_for(struct txn *txn, const struct outgoing *outgoing)
{
    const struct provider *provider = outgoing->provider;
    struct receipt *receipt = arena_zalloc(txn->arena, sizeof *receipt);

    receipt->provider = provider;
    receipt->message_id = outgoing->id;
    receipt->state = MESSAGE_SENT;
    if (outgoing->segments != outgoing->charge.usage.segments)
        receipt->segments = outgoing->segments;
    if (provider->hook_secret != NULL || provider->type->compose_query != NULL)
        receipt->vendor_id = outgoing->vendor_id;
    return receipt;
}

/* Stores the vendors' ids, under which a receipt may be waiting already. A success whose lease has
 * ended counts as a receipt too, which prevents a second copy if there is still time. */
static void record_successes(const struct messages *messages, struct txn *txn,
                             const struct list *succeeded)
{
    struct list receipts = list_in(txn->arena);
    struct list informative = list_in(txn->arena);

    LIST_EACH (struct attempt, attempt, succeeded)
        list_append(&receipts, receipt_for(txn, attempt->subject));
    vendor_ids_match(txn, &receipts);

    for (size_t i = 0; i < receipts.count; i++) {
        const struct attempt *attempt = list_at(succeeded, i);
        const struct receipt *receipt = receipts.items[i];

        if (receipt->state != MESSAGE_SENT || receipt->segments != 0 ||
            !attempt->report.is_accepted)
            list_append(&informative, receipt);
    }
    receipts_apply(messages, txn, &informative);
}

/* A report that is repeated, or comes after its lease has ended, earns no refund. */
static bool earns_refund(const struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    const struct report *report = &attempt->report;
    bool may_be_billed =
        report->verdict.class == CLASS_NONE || report->verdict.class == CLASS_UNKNOWN;

    return outgoing->charge.usage.count > 0 && !may_be_billed && report->is_accepted &&
           report->job->original->state == JOB_RUNNING;
}

void send_reported(void *context, struct txn *txn, const struct list *attempts)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    struct list succeeded = list_in(txn->arena);
    struct usage_changes refunds = usage_changes_in(txn);

    LIST_EACH (struct attempt, attempt, attempts) {
        const struct outgoing *outgoing = attempt->subject;
        const struct verdict *verdict = &attempt->report.verdict;

        /* Its recipient was erased during the send, and must not be stored again. */
        if (attempt->report.job == NULL || attempt->report.verb == REPORT_SNOOZE)
            continue;

        if (verdict->class == CLASS_NONE && outgoing->refused_copies.count > 0)
            copies_note_refused(messages, txn, outgoing);

        if (earns_refund(attempt))
            usage_remove(&refunds, &outgoing->charge);
        if (verdict->class == CLASS_NONE)
            list_append(&succeeded, attempt);
        else if (verdict->class == CLASS_INVALID_RECIPIENT)
            suppress(txn, attempt);
        else if (verdict->is_final)
            raise_unreadable_alert(messages, txn, outgoing->provider);
    }
    usage_write(&refunds);
    access_tokens_note(txn, attempts);
    record_successes(messages, txn, &succeeded);
}
