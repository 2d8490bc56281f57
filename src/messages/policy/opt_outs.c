#include "messages/policy/opt_outs.h"

#include "base/text/text.h"

static const struct suppression_cause *opt_out_in(const struct suppression *suppression)
{
    return suppression == NULL ? NULL : suppression_cause_of(suppression, SUPPRESSION_OPT_OUT);
}

static bool is_block_of(const struct suppression_cause *cause, const char *provider)
{
    return text_is(cause->actor, provider) && !text_is(cause->reason, OPT_OUT_BY_WORD);
}

void opt_outs_add(struct txn *txn, const char *tenant, const char *recipient,
                  struct suppression_cause cause)
{
    const struct suppression_cause *old =
        opt_out_in(suppressions_find(txn, tenant, recipient, DB_LOCK));

    if (old == NULL || is_block_of(old, cause.actor) ||
        (text_is(old->reason, OPT_OUT_BY_STOP) && text_is(cause.reason, OPT_OUT_BY_WORD)))
        suppressions_add(txn, tenant, recipient, cause);
}

void opt_outs_lift(struct txn *txn, const char *tenant, const char *recipient, const char *provider)
{
    const struct suppression *suppression = suppressions_find(txn, tenant, recipient, DB_LOCK);
    const struct suppression_cause *old = opt_out_in(suppression);

    if (old != NULL && is_block_of(old, provider))
        suppressions_set_cause(txn, suppression, SUPPRESSION_OPT_OUT, NULL);
}
