/* This thread runs audits. It reads on its own connection, so no request waits for it. It calls the
 * engine only to lease an audit, to renew the lease and to store the result. */
#include "core/audit/internal.h"

#include <stdio.h>

#include "base/os/thread.h"

/* If a node dies, another takes its audit over after this long. */
#define LEASE_MS (30 * SECOND_MS)
#define RENEW_EVERY_MS (5 * SECOND_MS)

struct auditor {
    struct audits *audits;
    int64_t holder;
    int64_t renewed_at_ms;

    /* These describe the current audit. The id is 0 if there is none. */
    int64_t audit_id;
    char tenant[TENANT_MAX_SIZE + 1];
    struct audit_result result;
};

static bool is_free(const struct auditor *auditor, struct txn *txn, const struct audit *audit)
{
    return audit != NULL && audit->finished_at == 0 &&
           row_lease_wait_ms(txn, audit->lease, auditor->holder) == 0;
}

static void take_lease(const struct auditor *auditor, struct txn *txn, struct audit *audit)
{
    audit->lease = row_lease_take(txn, auditor->holder, LEASE_MS);
    audit_store_update(txn, audit);
}

static void run_take(struct txn *txn, struct op *op)
{
    struct auditor *auditor = INPUT_OF(auditor, op);
    struct map seen_tenants = map_in(txn->arena);

    auditor->audit_id = 0;
    if (txn->is_stopping)
        return;

    struct list unfinished = audit_store_unfinished(txn);

    /* A tenant's audits run one after another, so the last result is also the newest. */
    LIST_EACH (struct audit, seen, &unfinished) {
        bool is_first = map_get(&seen_tenants, slice_of(seen->tenant)) == NULL;

        map_put(&seen_tenants, slice_of(seen->tenant), seen);
        if (!is_first || !is_free(auditor, txn, seen))
            continue;

        struct audit *audit = audit_store_find(txn, seen->id, DB_LOCK);

        if (is_free(auditor, txn, audit)) {
            audit->started_at = txn->now_ms;
            take_lease(auditor, txn, audit);
            auditor->audit_id = audit->id;
            snprintf(auditor->tenant, sizeof auditor->tenant, "%s", audit->tenant);
            return;
        }
    }
    txn_wait(op, audits_due_wait_key(), unfinished.count > 0 ? RENEW_EVERY_MS : UNLIMITED);
}

/* Refuses the operation, and returns NULL, if another auditor has taken the audit over. */
static struct audit *lock_leased(struct txn *txn, struct op *op)
{
    const struct auditor *auditor = INPUT_OF(auditor, op);
    struct audit *audit = audit_store_find(txn, auditor->audit_id, DB_LOCK);

    if (audit != NULL && audit->lease.holder == auditor->holder && audit->finished_at == 0)
        return audit;
    err_set(&op->err, RC_CONFLICT, "another node has taken over the audit");
    return NULL;
}

static void run_renew(struct txn *txn, struct op *op)
{
    struct audit *audit = lock_leased(txn, op);

    if (audit != NULL)
        take_lease(op->input, txn, audit);
}

static void run_finish(struct txn *txn, struct op *op)
{
    const struct auditor *auditor = INPUT_OF(auditor, op);
    struct audit *audit = lock_leased(txn, op);

    if (audit == NULL)
        return;
    audit->result = auditor->result;
    audit->finished_at = txn->now_ms;
    audit_store_update(txn, audit);
    txn_signal(txn, audit_finished_wait_key(audit->tenant), 0);

    struct alert_draft draft = {
        .cause = { audit->tenant, "audit_findings", "" },
        .subject = "audit",
        .detail = arena_printf(txn->arena,
                               "the audit found differences, %" PRId64
                               " in all; to read them: bida audit %" PRId64,
                               audit->result.finding_count, audit->id),
    };

    if (audit->result.finding_count > 0)
        alerts_raise(auditor->audits->node->alerts, txn, draft);
    else
        alerts_resolve(txn, draft.cause);
}

static bool call(struct auditor *auditor, void (*run)(struct txn *txn, struct op *op))
{
    struct op op = { .kind = OP_WRITE(run),
                     OP_INPUT(auditor, auditor),
                     .retries_on_failure = true };

    auditor->renewed_at_ms = clock_steady_ms();
    return engine_call(auditor->audits->node->engine, &op) == RC_OK;
}

static bool may_continue(void *context)
{
    struct auditor *auditor = context;

    if (auditor->audits->node->stopper.is_set)
        return false;
    return clock_steady_ms() < auditor->renewed_at_ms + RENEW_EVERY_MS || call(auditor, run_renew);
}

static void run_checks(struct auditor *auditor)
{
    const struct audits *audits = auditor->audits;
    struct audit_run run;

    audit_run_init(&run, audits->node->store_url, auditor->tenant, may_continue, auditor);
    LIST_EACH (struct feature_state, state, &audits->node->features) {
        if (state->feature->audit != NULL)
            state->feature->audit(state->self, &run);
    }

    auditor->result = audit_run_result(&run);
    if (!run.is_abandoned)
        call(auditor, run_finish);
    audit_run_fini(&run);
}

static void *auditor_main(void *context)
{
    struct auditor auditor = { .audits = context, .holder = row_lease_new_holder() };

    while (call(&auditor, run_take) && auditor.audit_id != 0)
        run_checks(&auditor);
    return NULL;
}

void auditor_start(void *self)
{
    struct audits *audits = AS_FEATURE(audits, self);

    audits->thread = thread_start("bida-auditor", auditor_main, audits);
    audits->has_thread = true;
}

void auditor_stop(void *self)
{
    const struct audits *audits = AS_FEATURE(audits, self);

    if (audits->has_thread)
        pthread_join(audits->thread, NULL);
}
