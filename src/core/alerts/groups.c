#include "base/text/mask.h"
#include "core/alerts/internal.h"

void alerts_on_group_held(void *context, struct txn *txn, const struct job *job,
                          int64_t dead_letter_id)
{
    struct alert_cause cause = { job->tenant, "group_held",
                                 arena_printf(txn->arena, "%s %s", job->queue, job->group) };
    const char *group = mask_contacts(txn->arena, job->group);

    if (dead_letter_id == 0) {
        alerts_resolve(txn, cause);
        return;
    }

    struct alert_draft draft = {
        .cause = cause,
        .subject = group,
        .detail =
            arena_printf(txn->arena,
                         "Job %" PRId64 " has failed permanently, and holds up the group %s of the "
                         "queue %s. To let the group go on, retry or cancel that job.",
                         dead_letter_id, group, job->queue),
        .is_minor = true,
    };

    alerts_raise(context, txn, draft);
}
