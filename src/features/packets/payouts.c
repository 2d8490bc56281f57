#include "base/json/write.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "features/packets/packets.h"

/* A payout is retried for ever, with its queue's own waits between attempts. */
#define RETRY_WITHOUT_LIMIT "{\"max_attempts\":null,\"within\":null}"

struct slice payout_payload(struct arena *arena, const struct packet *packet,
                            const struct claim *claim)
{
    struct buf payload = buf_in(arena);

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "type", claim != NULL ? "claim" : "refund");
    json_put_text(&payload, "packet", packet->id);
    json_put_text(&payload, "user", claim != NULL ? claim->user_id : packet->sender);
    json_put_int(&payload, "amount", claim != NULL ? claim->amount : packet->refunded_amount);
    json_end_object(&payload);
    return buf_slice(&payload);
}

int64_t payout_add(struct txn *txn, struct list *payouts, const struct packet *packet,
                   const struct claim *claim)
{
    if (packet->payout_queue == NULL)
        return 0;

    struct job model = {
        .id = claim == NULL ? packet->number : 0,
        .tenant = packet->tenant,
        .queue = packet->payout_queue,
        .priority = JOB_DEFAULT_PRIORITY,
        .flags = JOB_IS_OWED,
        .reference = packet->id,
        .retry = RETRY_WITHOUT_LIMIT,
        .payload = payout_payload(txn->arena, packet, claim),
    };
    struct job *job = jobs_make(txn, model, 0);

    list_append(payouts, job);
    return job->id;
}

static void watch_queue(const struct packets *packets, struct txn *txn, const char *tenant,
                        const char *queue)
{
    struct alert_draft draft = { .cause = { tenant, "payouts_overdue", queue }, .subject = queue };
    int64_t age_ms = txn->now_ms - job_store_oldest_unfinished(txn, tenant, queue, JOB_IS_OWED);

    if (age_ms <= packets->payout_overdue_ms) {
        alerts_resolve(txn, draft.cause);
        return;
    }
    draft.detail =
        arena_printf(txn->arena, "a red packet's payout in the queue %s has not been paid for %s",
                     queue, duration_text(txn->arena, age_ms));
    alerts_raise(packets->alerts, txn, draft);
}

int64_t payouts_watch(void *context, struct txn *txn)
{
    const struct packets *packets = AS_FEATURE(packets, context);
    struct list queues = counters_list(txn, PACKET_COUNTS, NULL);

    LIST_EACH (struct counts, counts, &queues) {
        if (*counts->subject != '\0')
            watch_queue(packets, txn, counts->tenant, counts->subject);
    }
    return packets->alerts->settings->thresholds.interval_ms;
}

static void count_pruned(void *context, struct txn *txn, const struct job *job)
{
    (void)context;
    if ((job->flags & JOB_IS_OWED) != 0 && job->reference != NULL)
        counters_change(txn, PRUNED_PAYOUTS, job->tenant, job->reference)->of[0]++;
}

static enum rc check_manual(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change)
{
    struct err *err = &request->op.err;

    (void)context;
    (void)txn;
    if ((job->flags & JOB_IS_OWED) == 0)
        return RC_OK;
    if (change == MANUAL_EDIT)
        return err_set(err, RC_CONFLICT,
                       "job %" PRId64 " is a payout, so its payload cannot change", job->id);
    if (change == MANUAL_CANCEL && !caller_may(request->caller, MAY_MANAGE))
        return err_set(err, RC_FORBIDDEN,
                       "job %" PRId64 " is a payout, so only an admin may cancel it", job->id);
    return RC_OK;
}

const struct job_observer payouts_observer = { .deleting = count_pruned,
                                               .check_manual = check_manual };
