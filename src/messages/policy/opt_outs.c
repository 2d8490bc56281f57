#include "messages/policy/opt_outs.h"

#include "base/text/text.h"

static const struct suppression_cause *opt_out_in(const struct suppression *suppression)
{
    return suppression == NULL ? NULL : suppression_cause_of(suppression, SUPPRESSION_OPT_OUT);
}

/* After a STOP to each of several providers, the actor has all their names, with spaces between. */
static bool is_block_of(const struct suppression_cause *cause, const char *provider)
{
    if (text_is(cause->reason, OPT_OUT_BY_STOP))
        return text_matches_any(cause->actor, provider);
    return text_is(cause->actor, provider) && !text_is(cause->reason, OPT_OUT_BY_WORD);
}

void opt_outs_add(struct txn *txn, const char *tenant, const char *recipient,
                  struct suppression_cause cause)
{
    const struct suppression_cause *old =
        opt_out_in(suppressions_find(txn, tenant, recipient, DB_LOCK));
    bool is_after_stop = old != NULL && text_is(old->reason, OPT_OUT_BY_STOP);

    if (is_after_stop && !text_is(cause.reason, OPT_OUT_BY_WORD)) {
        if (is_block_of(old, cause.actor))
            return;
        cause.actor = arena_printf(txn->arena, "%s %s", old->actor, cause.actor);
        cause.reason = OPT_OUT_BY_STOP;
    }
    if (old == NULL || is_after_stop || is_block_of(old, cause.actor))
        suppressions_add(txn, tenant, recipient, cause);
}

static const char *without_name(struct arena *arena, const char *names, const char *name)
{
    const char *rest = text_replace(arena, arena_printf(arena, " %s ", names),
                                    arena_printf(arena, " %s ", name), " ");

    return arena_text(arena, text_trim(slice_of(rest)));
}

void opt_outs_lift(struct txn *txn, const char *tenant, const char *recipient, const char *provider)
{
    const struct suppression *suppression = suppressions_find(txn, tenant, recipient, DB_LOCK);
    const struct suppression_cause *old = opt_out_in(suppression);

    if (old == NULL || !is_block_of(old, provider))
        return;

    struct suppression_cause rest = *old;

    rest.actor = without_name(txn->arena, old->actor, provider);
    suppressions_set_cause(txn, suppression, SUPPRESSION_OPT_OUT,
                           *rest.actor == '\0' ? NULL : &rest);
}
