#include "base/hash.h"
#include "messages/delivery/delivery.h"
#include "messages/messages.h"

static struct verdict judge(struct attempt *attempt)
{
    struct send *send = attempt->subject;
    const struct provider_type *type = send->outgoing.provider->type;
    struct verdict verdict = type->judge(&send->outgoing, &attempt->transfer);

    if (type->has_account && (verdict.class == CLASS_BALANCE || verdict.class == CLASS_AUTH))
        verdict.blame = BLAME_ACCOUNT;

    /* One that would be retried anyway counts as a 500 does, whatever the wording. */
    if (verdict.class == CLASS_TRANSIENT && verdict.blame == BLAME_ODD_REFUSAL)
        verdict.blame = BLAME_UNCLEAR;
    verdict.has_fallback = send->has_fallback &&
                           (verdict.class == CLASS_TRANSIENT || verdict.blame == BLAME_ODD_REFUSAL);
    return verdict;
}

static void begin(struct attempt *attempt)
{
    const struct send *send = attempt->subject;
    const struct provider *provider = send->outgoing.provider;

    if (provider->type->compose == NULL) {
        attempt_end(attempt, judge(attempt));
        return;
    }
    attempt->transfer.timeout_ms = provider->timeout_ms;
    provider->type->compose(&send->outgoing, clock_wall_ms(), &attempt->transfer);
    attempt_transfer(attempt, judge);
}

static struct outgoing copy_outgoing(struct arena *arena, const struct outgoing *model)
{
    struct outgoing copy = *model;

    copy.arena = arena;
    copy.to = arena_strdup(arena, model->to);
    copy.national_to = arena_strdup(arena, model->national_to);
    copy.reference = arena_strdup(arena, model->reference);
    copy.text = arena_strdup(arena, model->text);
    copy.subject = arena_strdup(arena, model->subject);
    copy.html = arena_strdup(arena, model->html);
    copy.payload = arena_strdup(arena, model->payload);
    copy.receiver_key = arena_copy(arena, model->receiver_key);
    copy.template_id = arena_strdup(arena, model->template_id);

    copy.params = list_in(arena);
    LIST_EACH (struct text_pair, param, &model->params) {
        struct text_pair *own = arena_alloc(arena, sizeof *own);

        own->name = arena_strdup(arena, param->name);
        own->value = arena_strdup(arena, param->value);
        list_append(&copy.params, own);
    }
    return copy;
}

/* The texts of one campaign differ by what is filled in, but are refused alike. A shop may well
 * have one template for all its codes, so other messages differ by their parameters. */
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
                           const struct outgoing *model, bool has_fallback)
{
    struct attempt *attempt = attempt_new(runner, txn, message->job, begin);
    struct send *send = arena_alloc(attempt->arena, sizeof *send);

    send->outgoing = copy_outgoing(attempt->arena, model);
    send->has_fallback = has_fallback;
    attempt->subject = send;
    attempt->item.content = (uint16_t)content_hash(message);
    attempt->item.recipient = (uint16_t)hash_bytes(0, slice_of(message->recipient));
    return attempt;
}

bool send_is_stale(void *context, const struct attempt *attempt)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    const struct send *send = attempt->subject;

    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (provider == send->outgoing.provider)
            return false;
    }
    return true;
}
