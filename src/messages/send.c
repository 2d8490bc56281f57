#include "messages/send.h"

struct observation send_observation(const struct send *send, struct verdict verdict)
{
    return (struct observation){ send->choice.epoch, verdict, send->outgoing.is_account_throttled };
}

static struct verdict judge(struct attempt *attempt)
{
    struct send *send = attempt->subject;
    const struct provider_type *type = send->outgoing.provider->type;
    struct verdict verdict = type->judge(&send->outgoing, &attempt->transfer);
    struct observation observation = send_observation(send, verdict);

    /* The message was only lent to a provider that was known to be out of order. */
    bool is_failed_probe = send->choice.is_probing_pause && verdict.class == CLASS_TRANSIENT;

    verdict.is_blameless =
        type->has_account && (observation_blames_account(&observation) || is_failed_probe);
    verdict.has_fallback = send->choice.has_fallback && verdict.class == CLASS_TRANSIENT;
    verdict.fallbacks = send->choice.fallbacks;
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

void send_start(struct lane *lane, struct txn *txn, const struct job *job,
                const struct outgoing *model, struct choice choice)
{
    struct attempt *attempt = attempt_new(lane, txn, job, begin);
    struct send *send = arena_alloc(attempt->arena, sizeof *send);

    send->outgoing = copy_outgoing(attempt->arena, model);
    send->choice = choice;
    attempt->subject = send;
}
