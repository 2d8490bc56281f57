#include <stdlib.h>

#include "base/hash.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "features/packets/packets.h"

#define JOBS_A_SLICE 1000

struct debt {
    int64_t job_id;
    uint64_t payload_hash;
    int32_t seq; /* 0 for the refund */
    bool has_job;
};

struct owed {
    struct audit_run *audit_run;
    const struct packet *packet;
    struct debt *debts;
    size_t count;
    size_t capacity;
};

struct owed *owed_new(struct audit_run *audit_run, const struct packet *packet)
{
    struct owed *owed = arena_zalloc(audit_run->txn.arena, sizeof *owed);

    owed->audit_run = audit_run;
    owed->packet = packet;
    owed->capacity = packet->payout_queue == NULL ? 0 : (size_t)packet->claimed_count + 1;
    owed->debts = arena_alloc(audit_run->txn.arena, (owed->capacity + 1) * sizeof *owed->debts);
    return owed;
}

/* Claims past the packet's own count find no room. They are reported for that already. */
void owed_add(struct owed *owed, struct arena *scratch, const struct claim *claim)
{
    if (owed->count == owed->capacity)
        return;
    owed->debts[owed->count++] = (struct debt){
        .job_id = claim != NULL ? claim->payout_job_id : owed->packet->refund_job_id,
        .payload_hash = hash_bytes(0, payout_payload(scratch, owed->packet, claim)),
        .seq = claim != NULL ? (int32_t)claim->seq : 0,
    };
}

static int compare_debts(const void *left, const void *right)
{
    const struct debt *a = left;
    const struct debt *b = right;

    return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

static const char *name_of(struct arena *arena, const struct debt *debt)
{
    return debt->seq == 0 ? "the refund" : arena_printf(arena, "claim %d", (int)debt->seq);
}

static void match(struct owed *owed, struct arena *scratch, const struct job *job)
{
    struct debt sought = { .job_id = job->id };
    struct debt *debt = bsearch(&sought, owed->debts, owed->count, sizeof sought, compare_debts);

    if (debt == NULL) {
        audit_run_report(owed->audit_run, "payout", "job %" PRId64 " pays what no claim owes",
                         job->id);
        return;
    }
    debt->has_job = true;
    if (debt->payload_hash != hash_bytes(0, job->small_payload) ||
        !text_is(owed->packet->payout_queue, job->queue)) {
        audit_run_report(owed->audit_run, "payout", "job %" PRId64 " does not pay what %s owes",
                         job->id, name_of(scratch, debt));
    }
}

/* A payout that someone has posted again has a new id, so a wallet would credit it twice. */
static bool is_copy(const struct packet *packet, struct arena *scratch, const struct job *job)
{
    return text_is(packet->payout_queue, job->queue) && job->state != JOB_CANCELLED &&
           text_is(json_find_text(scratch, job->small_payload, "/packet"), packet->id);
}

static void match_jobs(struct owed *owed)
{
    struct audit_run *audit_run = owed->audit_run;
    int64_t after_id = 0;
    bool has_more = true;

    while (has_more && audit_run_goes_on(audit_run)) {
        struct arena *scratch = arena_new();
        struct job_filter filter = { .tenant = audit_run->tenant, .reference = owed->packet->id };
        struct list jobs =
            job_store_referring(&audit_run->txn, scratch, &filter, after_id, JOBS_A_SLICE);

        LIST_EACH (struct job, job, &jobs) {
            after_id = job->id;
            if ((job->flags & JOB_IS_OWED) != 0 || is_copy(owed->packet, scratch, job))
                match(owed, scratch, job);
        }
        has_more = jobs.count == JOBS_A_SLICE;
        arena_free(scratch);
    }
}

void owed_check(struct owed *owed)
{
    struct audit_run *audit_run = owed->audit_run;
    struct txn *txn = &audit_run->txn;
    const struct debt *example = NULL;
    int64_t missing = 0;

    qsort(owed->debts, owed->count, sizeof *owed->debts, compare_debts);
    match_jobs(owed);
    for (size_t i = 0; i < owed->count; i++) {
        if (!owed->debts[i].has_job) {
            example = &owed->debts[i];
            missing++;
        }
    }

    /* Jobs are not kept for as long as claims are. Those that were pruned have been counted. */
    int64_t pruned = counters_read(txn, PRUNED_PAYOUTS, audit_run->tenant, owed->packet->id).of[0];

    if (missing > pruned && pruned == 0) {
        audit_run_report(audit_run, "payout", "payout jobs are missing: %" PRId64 ", as for %s",
                         missing, name_of(txn->arena, example));
    } else if (missing != pruned) {
        audit_run_report(audit_run, "payout",
                         "%" PRId64 " payout jobs are gone, but %" PRId64 " were pruned", missing,
                         pruned);
    }
}
