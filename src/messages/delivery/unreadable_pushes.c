#include "messages/delivery/unreadable_pushes.h"

#include "base/text/text.h"
#include "core/api/metrics.h"
#include "core/engine/counters.h"
#include "messages/policy/window_counter.h"

#define COUNTS "unreadable_pushes"

struct refused_push {
    const char *tenant;
    const char *hook_name;
    struct err err;
};

void unreadable_push_record(const struct alerts *alerts, struct txn *txn, const char *tenant,
                            const char *hook_name)
{
    struct list lock = list_of(txn->arena, arena_printf(txn->arena, "@hook %s", hook_name));
    struct alert_draft draft = {
        .cause = { tenant, "hook_unreadable", hook_name },
        .subject = arena_printf(txn->arena, "hooks/%s", hook_name),
        .detail =
            arena_printf(txn->arena,
                         "The hook %s got a push that bida cannot read, so a receipt, a reply "
                         "or an event may be lost. Check the format that the vendor sends.",
                         hook_name),
        .lasts_ms = DAY_MS,
    };

    counters_change(txn, COUNTS, text_or(tenant, ""), hook_name)->of[0]++;
    txn_log(txn, LOG_WARN, "push unreadable name=%s", hook_name);
    window_counters_lock(txn, &lock); /* Two nodes then raise only one alert. */
    alerts_raise(alerts, txn, draft);
}

static void run_refusal(struct txn *txn, struct op *op)
{
    const struct refused_push *push = INPUT_OF(refused_push, op);

    unreadable_push_record(op->context, txn, push->tenant, push->hook_name);
    op->err = push->err;
}

void unreadable_push_refuse(struct alerts *alerts, struct request *request, const char *tenant,
                            const char *hook_name)
{
    static const struct op_kind kind = { .run = run_refusal };

    *NEW_INPUT(refused_push, request) = (struct refused_push){ tenant, hook_name, request->op.err };
    err_clear(&request->op.err);
    request->op.kind = &kind;
    request->op.context = alerts;
    request->op.weight = 1;
}

void unreadable_pushes_write_metrics(struct txn *txn, struct buf *out)
{
    struct list hooks = counters_list(txn, COUNTS, NULL);

    metrics_describe(out, "bida_unreadable_pushes_total", "counter",
                     "Pushes to a hook that bida could not read, in whole or in part.");
    LIST_EACH (struct counts, counts, &hooks) {
        metrics_put(out, "bida_unreadable_pushes_total",
                    LABELS("tenant", counts->tenant, "hook", counts->subject),
                    (double)counts->of[0]);
    }
}
