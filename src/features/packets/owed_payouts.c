#include <stdlib.h>

#include "base/hash.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "features/packets/packets.h"

#define JOBS_PER_SLICE 1000

struct owed_payout {
    int64_t job_id;
    uint64_t payload_hash;
    int32_t seq; /* 0 for the refund */
    bool has_job;
};

struct owed_payouts {
    struct audit_run *run;
    const struct packet *packet;
    struct owed_payout *payouts;
    size_t count;
    size_t capacity;
};

struct owed_payouts *owed_new(struct audit_run *run, const struct packet *packet)
{
    struct owed_payouts *owed = arena_zalloc(run->txn.arena, sizeof *owed);

    owed->run = run;
    owed->packet = packet;
    owed->capacity = packet->payout_queue == NULL ? 0 : (size_t)packet->claimed_count + 1;
    owed->payouts = arena_alloc(run->txn.arena, (owed->capacity + 1) * sizeof *owed->payouts);
    return owed;
}

/* Claims beyond the packet's own count are ignored here, as the audit has reported them already. */
void owed_add(struct owed_payouts *owed, struct arena *scratch, const struct claim *claim)
{
    if (owed->count == owed->capacity)
        return;
    owed->payouts[owed->count++] = (struct owed_payout){
        .job_id = claim != NULL ? claim->payout_job_id : owed->packet->refund_job_id,
        .payload_hash = hash_bytes(0, payout_payload(scratch, owed->packet, claim)),
        .seq = claim != NULL ? (int32_t)claim->seq : 0,
    };
}

static int compare_job_ids(const void *left, const void *right)
{
    const struct owed_payout *a = left;
    const struct owed_payout *b = right;

    return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

static const char *name_of(struct arena *arena, const struct owed_payout *payout)
{
    return payout->seq == 0 ? "the refund" : arena_printf(arena, "claim %d", (int)payout->seq);
}

static void match(struct owed_payouts *owed, struct arena *scratch, const struct job *job)
{
    struct owed_payout sought = { .job_id = job->id };
    struct owed_payout *payout =
        bsearch(&sought, owed->payouts, owed->count, sizeof sought, compare_job_ids);

    if (payout == NULL) {
        audit_run_report(owed->run, "payout", "job %" PRId64 " is a payout that matches no claim",
                         job->id);
        return;
    }
    payout->has_job = true;
    if (payout->payload_hash != hash_bytes(0, job->small_payload) ||
        !text_is(owed->packet->payout_queue, job->queue)) {
        audit_run_report(owed->run, "payout", "job %" PRId64 " does not match the payout for %s",
                         job->id, name_of(scratch, payout));
    }
}

/* A payout that someone has posted again has a new id, so a wallet would credit it twice. */
static bool is_copy(const struct packet *packet, struct arena *scratch, const struct job *job)
{
    return text_is(packet->payout_queue, job->queue) && job->state != JOB_CANCELLED &&
           text_is(json_find_text(scratch, job->small_payload, "/packet"), packet->id);
}

static void match_jobs(struct owed_payouts *owed)
{
    struct audit_run *run = owed->run;
    int64_t after_id = 0;
    bool has_more = true;

    while (has_more && audit_run_may_continue(run)) {
        struct arena *scratch = arena_new();
        struct job_filter filter = { .tenant = run->tenant, .reference = owed->packet->id };
        struct list jobs =
            job_store_by_reference(&run->txn, scratch, &filter, after_id, JOBS_PER_SLICE);

        LIST_EACH (struct job, job, &jobs) {
            after_id = job->id;
            if ((job->flags & JOB_IS_OWED) != 0 || is_copy(owed->packet, scratch, job))
                match(owed, scratch, job);
        }
        has_more = jobs.count == JOBS_PER_SLICE;
        arena_free(scratch);
    }
}

void owed_check(struct owed_payouts *owed)
{
    struct audit_run *run = owed->run;
    struct txn *txn = &run->txn;
    const struct owed_payout *example = NULL;
    int64_t missing = 0;

    qsort(owed->payouts, owed->count, sizeof *owed->payouts, compare_job_ids);
    match_jobs(owed);
    for (size_t i = 0; i < owed->count; i++) {
        if (!owed->payouts[i].has_job) {
            example = &owed->payouts[i];
            missing++;
        }
    }

    /* Jobs are not kept for as long as claims are. Those that were pruned have been counted. */
    int64_t pruned = counters_read(txn, PRUNED_PAYOUTS, run->tenant, owed->packet->id).of[0];

    if (missing > pruned && pruned == 0) {
        audit_run_report(run, "payout", "payout jobs are missing: %" PRId64 ", for example for %s",
                         missing, name_of(txn->arena, example));
    } else if (missing != pruned) {
        audit_run_report(run, "payout",
                         "%" PRId64 " payout jobs are gone, but %" PRId64
                         " were deleted as old jobs",
                         missing, pruned);
    }
}
