/* All the `reserve` commands of one commit share one read of each tube. Each command gets the most
 * urgent job among the tubes that it watches. */
#include "core/jobs/lease_set.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

struct watched_tube {
    const char *tenant;
    const char *tube;
    size_t watchers;
    struct lease_set lease_set;
    int64_t retry_ms;
};

/* This is one `reserve` command, with the job that it gets. */
struct reserver {
    struct command_op *cmd;
    struct list tubes;
    struct job *job;
};

struct reserve_group {
    struct jobs *jobs;
    struct txn *txn;
    struct map tubes_by_name;
    struct list tubes;
    struct list workers;
};

static struct worker_row worker_of(const struct command_op *cmd, const char *tube)
{
    return worker_row_of(cmd->tenant, cmd->peer_host, cmd->peer_name, tube);
}

static struct watched_tube *watched_tube_of(struct reserve_group *group, const char *tenant,
                                            const char *tube)
{
    struct queue_key key_storage;
    struct slice key = queue_key(&key_storage, tenant, tube);
    struct watched_tube *watched = map_get(&group->tubes_by_name, key);

    if (watched == NULL) {
        watched = arena_alloc(group->txn->arena, sizeof *watched);
        *watched = (struct watched_tube){ .tenant = tenant, .tube = tube };
        map_put(&group->tubes_by_name, key, watched);
        list_append(&group->tubes, watched);
    }
    return watched;
}

static struct reserver *reserver_new(struct reserve_group *group, struct command_op *cmd)
{
    struct reserver *reserver = arena_alloc(group->txn->arena, sizeof *reserver);

    *reserver = (struct reserver){ .cmd = cmd, .tubes = list_in(group->txn->arena) };
    cmd->reservation = (struct reservation){ 0 };
    if (cmd->op.has_waited && cmd->has_hung_up)
        return reserver;

    /* A job that is reserved during a stop may end when no server is there to take its `delete`. */
    if (group->jobs->is_winding_down)
        return reserver;

    LIST_EACH (const char, tube, &cmd->watched) {
        if (jobs_queue(group->jobs, cmd->tenant, tube)->url != NULL)
            continue; /* bida pushes its jobs */

        struct watched_tube *watched = watched_tube_of(group, cmd->tenant, tube);
        struct worker_row *worker = arena_alloc(group->txn->arena, sizeof *worker);

        *worker = worker_of(cmd, tube);
        list_append(&group->workers, worker);
        watched->watchers++;
        list_append(&reserver->tubes, watched);
    }
    return reserver;
}

static void reserve_best(struct reserve_group *group, struct reserver *reserver)
{
    struct lease_set *best = NULL;

    LIST_EACH (struct watched_tube, watched, &reserver->tubes) {
        const struct job *next = lease_set_peek(&watched->lease_set);

        if (next != NULL && (best == NULL || job_goes_before(next, lease_set_peek(best))))
            best = &watched->lease_set;
    }
    if (best == NULL)
        return;

    struct job_meta meta = job_meta_of(group->jobs, lease_set_peek(best));

    reserver->job = lease_set_take(best, meta.ttr * SECOND_MS);
    reserver->job->worker_id = worker_of(reserver->cmd, reserver->job->queue).id;
    command_op_note_reservation(reserver->cmd, group->txn, reserver->job, meta);
}

static void answer_or_wait(struct txn *txn, const struct reserver *reserver)
{
    struct command_op *cmd = reserver->cmd;
    int64_t retry_ms = UNLIMITED;
    bool was_cut_short = false;

    if (reserver->job != NULL) {
        reply_job(&cmd->op.reply, "RESERVED", reserver->job->id, reserver->job->payload);
        return;
    }
    LIST_EACH (struct watched_tube, watched, &reserver->tubes) {
        lease_set_extend_wait(&watched->lease_set, &cmd->op);
        retry_ms = min_i64(retry_ms, watched->retry_ms);
        was_cut_short = was_cut_short || watched->lease_set.taken_bytes >= LEASE_SET_MAX_BYTES;
    }

    bool may_wait = txn_may_wait(txn, &cmd->op) || (was_cut_short && !txn->is_stopping);
    uint64_t wait_key = cmd->watched.count == 1
                            ? queue_wait_key(cmd->tenant, list_first(cmd->watched))
                            : any_queue_wait_key(cmd->tenant);

    cmd->was_stopped = txn->is_stopping;
    if (may_wait && !cmd->has_hung_up)
        txn_wait(&cmd->op, wait_key, retry_ms);
    else if (cmd->ends_near_deadline && !cmd->has_hung_up && !cmd->was_stopped)
        reply_line(&cmd->op.reply, "DEADLINE_SOON");
    else
        reply_line(&cmd->op.reply, "TIMED_OUT");
}

static void run_reserves(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct reserve_group group = {
        .jobs = first->context,
        .txn = txn,
        .tubes_by_name = map_in(txn->arena),
        .tubes = list_in(txn->arena),
        .workers = list_in(txn->arena),
    };
    struct list reservers = list_in(txn->arena);

    LIST_EACH (struct command_op, cmd, ops)
        list_append(&reservers, reserver_new(&group, cmd));
    LIST_EACH (struct watched_tube, watched, &group.tubes)
        lease_set_open(&watched->lease_set, group.jobs, txn, watched->tenant, watched->tube,
                       watched->watchers);
    LIST_EACH (struct reserver, reserver, &reservers)
        reserve_best(&group, reserver);

    LIST_EACH (struct watched_tube, watched, &group.tubes) {
        lease_set_load_payloads(&watched->lease_set);
        watched->retry_ms = lease_set_close(&watched->lease_set);
    }
    LIST_EACH (struct reserver, reserver, &reservers)
        answer_or_wait(txn, reserver);
    worker_registry_note(&group.jobs->workers, txn, &group.workers);
}

const struct op_kind reserve_kind = { .stage = STAGE_LEASE, .run_all = run_reserves };
