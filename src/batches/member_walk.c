#include "batches/batches.h"
#include "core/jobs/maintenance.h"

#define SLICE 500

/* On a database server, slices after the first are smaller. There, 500 members can take 200 ms, and
 * a request may be waiting for the same commit. */
#define SHARED_SLICE 100

/* This pause between slices keeps a walk that meets a locked member from spinning. */
#define PAUSE_MS 1

/* These three return the members that they have changed. */
static struct list unpause_all(struct txn *txn, const struct list *members)
{
    struct list changed = list_in(txn->arena);

    LIST_EACH (struct job, job, members) {
        if (job_is_delayed(job) && job->run_at <= txn->now_ms) {
            job_kick(job, moment_of(txn));
            list_append(&changed, job);
        }
    }
    return changed;
}

static struct list skip_all(struct txn *txn, const struct batch *batch, const struct list *members)
{
    struct list changed = list_in(txn->arena);

    LIST_EACH (struct job, job, members) {
        bool has_changed = job_skip(job, moment_of(txn), batch->walk.actor);

        /* An unknown message is left alone: it may have arrived, and a retry would resend it. */
        if (job->state == JOB_FAILED && message_state_of(job) == MESSAGE_HELD) {
            job_cancel(job, moment_of(txn), batch->walk.actor, NULL);
            has_changed = true;
        }
        if (has_changed)
            list_append(&changed, job);
    }
    return changed;
}

static struct list retry_all(const struct jobs *jobs, struct txn *txn, const struct batch *batch,
                             const struct list *members)
{
    const struct member_walk *walk = &batch->walk;
    const char *reason = arena_printf(txn->arena, "round %" PRId64 " of its batch", batch->round);
    struct list wanted = list_in(txn->arena);

    /* The person did not see the members that fail while this runs, so those are left alone. */
    LIST_EACH (struct job, job, members) {
        if (member_is_in_scope(txn->arena, job, &walk->scope) &&
            !member_may_have_arrived(txn->arena, job, &walk->scope) &&
            job->finished_at <= walk->started_at)
            list_append(&wanted, job);
    }

    struct list admitted = jobs_admit_retries(jobs, txn, &wanted, false);

    LIST_EACH (struct job, job, &admitted) {
        job_retry_in_bulk(job, moment_of(txn), walk->actor, reason);
        if (walk->scope.run_at != 0)
            job_reschedule(job, moment_of(txn), walk->scope.run_at);
    }
    return admitted;
}

static struct list change_all(const struct jobs *jobs, struct txn *txn, const struct batch *batch,
                              const struct list *members)
{
    if (batch->walk.kind == WALK_CANCEL)
        return skip_all(txn, batch, members);
    if (batch->walk.kind == WALK_RETRY)
        return retry_all(jobs, txn, batch, members);
    return unpause_all(txn, members);
}

/* Goes through up to `limit` members, and returns how many. */
static size_t walk_status(struct batches *batches, struct txn *txn, struct batch *batch,
                          size_t limit)
{
    struct member_walk *walk = &batch->walk;
    struct member_range range = { batch->id, walk->status, walk->after_id };
    struct db_args ids = job_store_member_ids(txn, range, limit);

    if (ids.count == 0)
        return 0;

    /* Whoever has a member locked will want the batch next, so waiting would be a deadlock. */
    struct list locked = job_store_lock_members(txn, range, ids.values[ids.count - 1].integer);
    struct list changed = change_all(batches->jobs, txn, batch, &locked);
    struct map reached = map_by_id(&locked);

    jobs_save(batches->jobs, txn, &changed);

    /* The next slice starts at the first one that was passed over. */
    for (size_t i = 0; i < ids.count; i++) {
        if (map_get_id(&reached, ids.values[i].integer) == NULL)
            return limit;
        walk->after_id = ids.values[i].integer;
    }
    return ids.count;
}

void member_walk_slice(struct batches *batches, struct txn *txn, struct batch *batch)
{
    struct member_walk *walk = &batch->walk;
    size_t left = walk->is_new || !db_is_shared(txn->db) ? SLICE : SHARED_SLICE;

    while (walk->kind != WALK_NONE) {
        left -= walk_status(batches, txn, batch, left);
        if (left == 0)
            return;

        if (walk->kind == WALK_RETRY && walk->status != MEMBER_SKIPPED) {
            walk->status = walk->status == MEMBER_PENDING ? MEMBER_FAILED : MEMBER_SKIPPED;
            walk->after_id = 0;
        } else {
            *walk = (struct member_walk){ .kind = WALK_NONE };
        }
    }
}

void member_walk_schedule(struct batches *batches, struct txn *txn, struct batch *batch)
{
    struct job model = {
        .tenant = SYSTEM_TENANT,
        .queue = batches->member_walk_queue.name,
        .payload = slice_of(arena_printf(txn->arena, "%" PRId64, batch->id)),
    };

    batch->walk.is_new = false;
    jobs_save_one(batches->jobs, txn, jobs_make(txn, model, 0));
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)runner;
    LIST_EACH (struct job, job, started) {
        int64_t id = request_parse_id(arena_text(txn->arena, job->payload));
        const struct batch *batch =
            list_first(batch_store_fetch(txn, DB_ARGS(db_int(id)), DB_NO_LOCK));

        if (batch == NULL || batch->walk.kind == WALK_NONE) {
            job_succeed(job, moment_of(txn));
        } else {
            batch_counts_request_slice(context, txn, id);
            job_snooze(job, moment_of(txn), PAUSE_MS);
        }
    }
}

void member_walk_init(struct batches *batches)
{
    static const struct job_handler handler = { .noun = "batch retry or cancellation",
                                                .start = start };

    batches->member_walk_queue = (struct queue){
        .tenant = SYSTEM_TENANT,
        .name = "@batches",
        .retry = retry_default,
        .concurrency = 1, /* so that a commit has one slice, however many batches have a walk */
        .works_while_paused = true,
        .handler = &handler,
        .handler_context = batches,
    };
    jobs_add_builtin(batches->jobs, &batches->member_walk_queue);
}
