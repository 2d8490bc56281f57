#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"

struct watch {
    struct jobs *jobs;
    const struct txn *txn;
    struct list leased;
};

struct lease {
    int64_t token;
    int64_t started_at;
};

struct recovery {
    struct arena *arena;
    struct db_args ids;
    struct map leases; /* by id */
    struct op op;
};

/* If the commit is still under way, the locks wait for it. */
static void run_recovery(struct txn *txn, struct op *op)
{
    const struct recovery *recovery = INPUT_OF(recovery, op);
    struct list found = job_store_fetch(txn, recovery->ids, DB_LOCK);
    struct list undone = list_in(txn->arena);

    LIST_EACH (struct job, job, &found) {
        const struct lease *lease = map_get_id(&recovery->leases, job->id);

        if (job->state != JOB_RUNNING || job->token != lease->token ||
            job->started_at != lease->started_at)
            continue;
        job_return(job, moment_of(txn));
        list_append(&undone, job);
    }
    jobs_save(op->context, txn, &undone);
}

static void free_recovery(struct op *op)
{
    const struct recovery *recovery = INPUT_OF(recovery, op);

    arena_free(recovery->arena);
}

static void undo_if_in_doubt(void *subject, bool committed)
{
    static const struct op_kind kind = { .run = run_recovery };
    const struct watch *watch = subject;

    if (committed || !watch->txn->is_in_doubt)
        return;

    struct arena *arena = arena_new();
    struct recovery *recovery = arena_zalloc(arena, sizeof *recovery);

    recovery->arena = arena;
    recovery->ids = db_args_in(arena, watch->leased.count);
    recovery->leases = map_in(arena);
    LIST_EACH (struct job, job, &watch->leased) {
        struct lease *lease = arena_alloc(arena, sizeof *lease);

        *lease = (struct lease){ job->token, job->started_at };
        db_args_add(&recovery->ids, db_int(job->id));
        map_put_id(&recovery->leases, job->id, lease);
    }

    recovery->op = (struct op){
        .kind = &kind,
        .context = watch->jobs,
        OP_INPUT(recovery, recovery),
        .urgency = URGENCY_VITAL,
        .retries_on_failure = true,
        .retries_during_stop = true,
        .done = free_recovery,
    };
    engine_submit(watch->jobs->engine, &recovery->op);
}

void lease_recovery_watch(struct jobs *jobs, struct txn *txn, const struct list *leased)
{
    /* On SQLite, a commit in doubt ends the server. */
    if (leased->count == 0 || !db_is_shared(txn->db))
        return;

    struct watch *watch = arena_alloc(txn->arena, sizeof *watch);

    *watch = (struct watch){ jobs, txn, *leased };
    txn_on_end(txn, undo_if_in_doubt, watch);
}
