/* These commands change the one job that they name. The commands of one commit share one read, and
 * are applied in the order of their arrival. */
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

struct target {
    struct job *job; /* NULL if there is none */
    bool is_changed;
    bool is_erased;
};

/* Each of these applies a command to a job that it can see. False means NOT_FOUND. */
typedef bool change(struct txn *txn, struct command_op *cmd, struct target *target);

static bool is_own_reservation(const struct command_op *cmd, const struct job *job)
{
    return job->state == JOB_RUNNING &&
           job->token == reservations_token(cmd->reservations, job->id);
}

/* If bida broke a worker's connection, by a stop or a crash, the worker still has its job. It
 * reports the result on a new connection. */
static bool may_finish(struct txn *txn, const struct command_op *cmd, const struct job *job)
{
    if (is_own_reservation(cmd, job))
        return true;
    if ((job->flags & JOB_IS_RESERVED) == 0)
        return false;

    int64_t holder = job_meta_of(cmd->op.context, job).holder;

    return holder == 0 || !db_has_process(txn->db, holder);
}

/* `delete` does not say that a job succeeded, so usually no record is left. But a batch counts its
 * members, an audit counts the jobs that are owed, and a key must go on refusing repeats. */
static bool must_leave_record(const struct job *job)
{
    return job->batch_id != 0 || (job->flags & JOB_IS_OWED) != 0 || job->idempotency_key != NULL;
}

static bool delete_job(struct txn *txn, struct command_op *cmd, struct target *target)
{
    struct job *job = target->job;
    bool is_running = job->state == JOB_RUNNING;

    /* Only an admin may cancel what is owed. */
    if (is_running ? !may_finish(txn, cmd, job) : (job->flags & JOB_IS_OWED) != 0)
        return false;

    /* A job with a name is kept for the statistics. Laravel deletes a job that has failed too, so
     * no event claims a success. */
    if (is_running && job->name != NULL && !must_leave_record(job)) {
        job_succeed(job, moment_of(txn));
        job->makes_no_event = true;
    } else if (!must_leave_record(job)) {
        target->is_erased = true;
        if (is_running)
            counters_change(txn, ATTEMPT_COUNTS, job->tenant, job->queue)->of[COUNT_OF_DELETED]++;
    } else if (is_running) {
        job_succeed(job, moment_of(txn));
    } else {
        job->flags |= JOB_IS_WITHDRAWN;
        job_cancel(job, moment_of(txn), BEANSTALK_ACTOR, NULL);
    }
    cmd->tube = arena_strdup(cmd->arena, job->queue);
    cmd->is_counted = true;
    reply_line(&cmd->op.reply, "DELETED");
    return true;
}

static bool release(struct txn *txn, struct command_op *cmd, struct target *target)
{
    struct job *job = target->job;
    struct job_meta meta = job_meta_of(cmd->op.context, job);
    struct verdict verdict = { .class = CLASS_TRANSIENT, .error = "released by its worker" };

    if (!may_finish(txn, cmd, job))
        return false;

    job->priority = cmd->command.priority;
    meta.delay = cmd->command.seconds;
    meta.releases++;
    job_release(job, moment_of(txn), verdict, meta.delay * SECOND_MS);
    job_meta_store(txn->arena, job, meta);
    reply_line(&cmd->op.reply, "RELEASED");
    return true;
}

static bool bury(struct txn *txn, struct command_op *cmd, struct target *target)
{
    struct job *job = target->job;
    struct job_meta meta = job_meta_of(cmd->op.context, job);
    struct verdict verdict = { .class = CLASS_PERMANENT, .error = "buried by its worker" };

    if (!may_finish(txn, cmd, job))
        return false;

    job->priority = cmd->command.priority;
    meta.buries++;
    job_release(job, moment_of(txn), verdict, 0);
    job_meta_store(txn->arena, job, meta);
    reply_line(&cmd->op.reply, "BURIED");
    return true;
}

static bool touch(struct txn *txn, struct command_op *cmd, struct target *target)
{
    struct job *job = target->job;
    struct job_meta meta = job_meta_of(cmd->op.context, job);

    if (!may_finish(txn, cmd, job))
        return false;

    job_extend(job, moment_of(txn), meta.ttr * SECOND_MS);
    command_op_note_reservation(cmd, txn, job, meta);
    reply_line(&cmd->op.reply, "TOUCHED");
    return true;
}

static bool kick(struct txn *txn, struct command_op *cmd, struct target *target)
{
    if (!can_be_kicked(txn, target->job))
        return false;

    kick_job(cmd->op.context, txn, target->job);
    reply_line(&cmd->op.reply, "KICKED");
    return true;
}

static bool reserve(struct txn *txn, struct command_op *cmd, struct target *target)
{
    struct job *job = target->job;
    struct job resumed = *job;
    struct job_meta meta = job_meta_of(cmd->op.context, job);
    struct list only = list_of(txn->arena, job);
    const struct jobs *jobs = AS_FEATURE(jobs, cmd->op.context);
    bool is_pushed = jobs_queue(jobs, job->tenant, job->queue)->url != NULL;

    if (job->state == JOB_RUNNING || job->batch_id != 0 || is_pushed || jobs->is_paused)
        return false;

    /* It must not pass another job of its group, or run beside one. */
    if (job_has_sequence(job) && (job->flags & JOB_IS_IN_SEQUENCE) == 0)
        return false;

    job_kick(&resumed, moment_of(txn));
    if (!resumed.is_due)
        return false; /* it is blocked, or not wanted any more */

    *job = resumed;
    job_start(job, moment_of(txn), txn_new_id(txn), meta.ttr * SECOND_MS);
    command_op_note_reservation(cmd, txn, job, meta);
    job_store_load_payloads(txn, &only);
    reply_job(&cmd->op.reply, "RESERVED", job->id, job->payload);
    return true;
}

static change *const changes[VERB_COUNT] = {
    [VERB_DELETE] = delete_job, [VERB_RELEASE] = release, [VERB_BURY] = bury,
    [VERB_TOUCH] = touch,       [VERB_KICK_JOB] = kick,   [VERB_RESERVE_JOB] = reserve,
};

static void apply(struct txn *txn, struct command_op *cmd, struct target *target)
{
    bool is_there = !target->is_erased && command_op_sees(cmd, target->job);
    bool was_own = is_there && is_own_reservation(cmd, target->job);

    cmd->is_counted = false;
    cmd->reservation = (struct reservation){ .job_id = cmd->command.id };
    if (is_there && changes[cmd->command.verb](txn, cmd, target)) {
        target->is_changed = true;
        return;
    }
    if (was_own)
        cmd->reservation.job_id = 0; /* the reservation stays as it is */
    reply_line(&cmd->op.reply, "NOT_FOUND");
}

static void run_changes(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct db_args ids = db_args_in(txn->arena, ops->count);
    struct map targets = map_in(txn->arena);
    struct list changed = list_in(txn->arena);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct command_op, cmd, ops) {
        if (map_get_id(&targets, cmd->command.id) != NULL)
            continue;
        map_put_id(&targets, cmd->command.id, arena_zalloc(txn->arena, sizeof(struct target)));
        db_args_add(&ids, db_int(cmd->command.id));
    }

    struct list found = job_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct job, job, &found)
        ((struct target *)map_get_id(&targets, job->id))->job = job;
    LIST_EACH (struct command_op, cmd, ops)
        apply(txn, cmd, map_get_id(&targets, cmd->command.id));

    LIST_EACH (struct job, job, &found) {
        const struct target *target = map_get_id(&targets, job->id);

        if (target->is_erased)
            list_append(&erased, job->original); /* the counters have it in that state */
        else if (target->is_changed)
            list_append(&changed, job);
    }
    jobs_save(first->context, txn, &changed);
    prune_erase(first->context, txn, &erased);
}

const struct op_kind change_kind = { .run_all = run_changes };
