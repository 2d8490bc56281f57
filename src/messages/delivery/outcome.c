#include "base/text/text.h"
#include "core/jobs/health_store.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"

static const struct outgoing *outgoing_of(const struct attempt *attempt)
{
    const struct send *send = attempt->subject;

    return &send->outgoing;
}

static void suppress(struct txn *txn, const struct attempt *attempt)
{
    const struct outgoing *outgoing = outgoing_of(attempt);
    struct suppression_cause cause = {
        .kind = outgoing->has_opted_out ? SUPPRESSION_OPT_OUT : SUPPRESSION_INVALID,
        .actor = outgoing->provider->name,
        .reason = text_excerpt(txn->arena, slice_of(attempt->report.verdict.error), JOB_MAX_ERROR),
    };

    suppressions_add(txn, attempt->runner->tenant, outgoing->to, cause);
}

static void raise_for_unreadable(const struct messages *messages, struct txn *txn,
                                 const struct attempt *attempt)
{
    const struct provider *provider = outgoing_of(attempt)->provider;
    struct alarm alarm = {
        .cause = { provider->tenant, "provider_unreadable", provider->name },
        .subject = provider->destination.subject,
        .detail =
            arena_printf(txn->arena,
                         "bida cannot tell whether the replies of the provider %s mean that a "
                         "message was sent, so those messages stop as unknown. Say what a "
                         "success looks like in the provider's setting \"success\".",
                         provider->name),
        .lasts_ms = DAY_MS,
    };

    health_store_lock(txn, &provider->destination); /* so that two nodes raise one alert */
    alerts_raise(messages->alerts, txn, alarm);
}

static struct receipt *receipt_for(struct txn *txn, const struct outgoing *outgoing)
{
    const struct provider *provider = outgoing->provider;
    struct receipt *receipt = arena_zalloc(txn->arena, sizeof *receipt);

    receipt->provider = provider;
    receipt->message_id = outgoing->id;
    receipt->state = MESSAGE_SENT;
    if (provider->hook_secret != NULL || provider->type->ask != NULL)
        receipt->vendor_id = outgoing->vendor_id;
    return receipt;
}

/* Notes the vendors' ids, under which a receipt may be waiting already. A success whose lease has
 * ended counts as a receipt too, and so spares a second copy if there is still time. */
static void note_successes(const struct messages *messages, struct txn *txn,
                           const struct list *succeeded)
{
    struct list receipts = list_in(txn->arena);
    struct list news = list_in(txn->arena);

    LIST_EACH (struct attempt, attempt, succeeded)
        list_append(&receipts, receipt_for(txn, outgoing_of(attempt)));
    vendor_ids_meet(txn, &receipts);

    for (size_t i = 0; i < receipts.count; i++) {
        const struct attempt *attempt = list_at(succeeded, i);
        const struct receipt *receipt = receipts.items[i];

        if (receipt->state != MESSAGE_SENT || !attempt->report.is_accepted)
            list_append(&news, receipt);
    }
    receipts_apply(messages, txn, &news);
}

void outcome_reported(void *context, struct txn *txn, const struct list *attempts)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    struct list succeeded = list_in(txn->arena);

    LIST_EACH (struct attempt, attempt, attempts) {
        const struct verdict *verdict = &attempt->report.verdict;

        /* Its recipient was erased in mid-send, and must not be stored again. */
        if (attempt->report.job == NULL)
            continue;

        if (verdict->class == CLASS_NONE)
            list_append(&succeeded, attempt);
        else if (verdict->class == CLASS_INVALID_RECIPIENT)
            suppress(txn, attempt);
        else if (verdict->is_final)
            raise_for_unreadable(messages, txn, attempt);
    }
    note_successes(messages, txn, &succeeded);
}
