/* A change spreads through the steps' rows one level at a time. Their jobs are then changed
 * together. */
#include "batches/steps.h"

/* A level takes two queries, which cost about as much as reading this many steps. Once a change has
 * spent as much as the whole graph would cost, it reads that. */
#define STEPS_PER_LEVEL 50

#define ACTOR "steps"

/* What has become of a step's job. */
struct job_change {
    int64_t id;
    enum step_status status;
    int64_t result_size;
};

struct flow_node {
    struct step *step;
    enum step_status job_status;   /* what its job has */
    enum step_status shown_status; /* what its children have counted */
    struct list children;          /* of struct step_link */
    bool has_links_loaded;
    bool is_touched;
};

struct flow {
    struct txn *txn;
    const struct batch *batch;
    struct map nodes;
    struct list touched;
};

static void note(struct list *changes, const struct job *job, enum step_status status)
{
    struct job_change *change = arena_alloc(changes->arena, sizeof *change);

    *change = (struct job_change){ job->id, status,
                                   status == STEP_SUCCEEDED ? step_result_size(job) : 0 };
    list_append(changes, change);
}

void step_flow_note_saving(struct list *changes, const struct job *job)
{
    const struct job *before = job->original;
    bool has_ended = job_state_is_final(job->state);
    bool matters = before == NULL ? has_ended || job->blocked_by == BLOCKED_BY_STEPS
                                  : has_ended || job_state_is_final(before->state);

    if ((job->flags & JOB_IS_STEP) != 0 && matters)
        note(changes, job, step_status_of(job));
}

void step_flow_note_deleting(struct list *changes, const struct job *job)
{
    if ((job->flags & JOB_IS_STEP) != 0 && job->state != JOB_SUCCEEDED)
        note(changes, job, STEP_FAILED);
}

static void add_nodes(struct flow *flow, struct list steps)
{
    LIST_EACH (struct step, step, &steps) {
        if (map_get_id(&flow->nodes, step->id) != NULL)
            continue;

        struct flow_node *node = arena_alloc(flow->txn->arena, sizeof *node);

        *node = (struct flow_node){ step, step->status, step->status,
                                    .children = list_in(flow->txn->arena) };
        map_put_id(&flow->nodes, step->id, node);
    }
}

/* Loads the links from these nodes, and the nodes to which they lead. */
static void load_children(struct flow *flow, const struct list *parents)
{
    struct db_args parent_ids = db_args_in(flow->txn->arena, parents->count);

    LIST_EACH (struct flow_node, node, parents) {
        if (!node->has_links_loaded)
            db_args_add(&parent_ids, db_int(node->step->id));
        node->has_links_loaded = true;
    }

    struct list links = step_store_links_from(flow->txn, parent_ids);
    struct db_args child_ids = db_args_in(flow->txn->arena, links.count);

    LIST_EACH (struct step_link, link, &links) {
        list_append(&((struct flow_node *)map_get_id(&flow->nodes, link->parent_id))->children,
                    link);
        if (map_get_id(&flow->nodes, link->child_id) == NULL)
            db_args_add(&child_ids, db_int(link->child_id));
    }
    db_ids_make_distinct(&child_ids);
    add_nodes(flow, step_store_fetch(flow->txn, child_ids));
}

static void load_whole_graph(struct flow *flow)
{
    struct list steps = step_store_of_batch(flow->txn, flow->batch->id);
    struct list all = list_in(flow->txn->arena);

    add_nodes(flow, steps);
    LIST_EACH (struct step, step, &steps)
        list_append(&all, map_get_id(&flow->nodes, step->id));
    load_children(flow, &all);
}

/* Marks the node to be stored, and adds it to `level` if its children must hear of it. */
static void touch(struct flow *flow, struct flow_node *node, struct list *level)
{
    if (!node->is_touched)
        list_append(&flow->touched, node);
    node->is_touched = true;
    if (node->step->status != node->shown_status)
        list_append(level, node);
}

/* Returns the first level. */
static struct list apply_job_changes(struct flow *flow, const struct list *changes)
{
    struct db_args ids = db_args_in(flow->txn->arena, changes->count);
    struct list level = list_in(flow->txn->arena);

    LIST_EACH (struct job_change, change, changes)
        db_args_add(&ids, db_int(change->id));
    db_ids_make_distinct(&ids);
    add_nodes(flow, step_store_fetch(flow->txn, ids));

    LIST_EACH (struct job_change, change, changes) {
        struct flow_node *node = map_get_id(&flow->nodes, change->id);

        if (node == NULL || node->job_status == STEP_SUCCEEDED)
            continue;
        node->job_status = change->status;
        node->step->status = change->status;
        node->step->result_size = change->result_size;
        step_skip_if_doomed(node->step);
        if (node->step->status != node->shown_status || node->step->status != node->job_status ||
            step_is_ready(node->step))
            touch(flow, node, &level);
    }
    return level;
}

/* Returns the next level. */
static struct list tell_children(struct flow *flow, const struct list *level)
{
    bool may_revive = flow->batch->cancelled_by == NULL && flow->batch->finished_at == 0;
    struct list next = list_in(flow->txn->arena);

    load_children(flow, level);
    LIST_EACH (struct flow_node, parent, level) {
        enum step_status from = parent->shown_status;

        parent->shown_status = parent->step->status;
        if (from == parent->shown_status)
            continue;
        LIST_EACH (struct step_link, link, &parent->children) {
            struct flow_node *child = map_get_id(&flow->nodes, link->child_id);

            if (child == NULL)
                continue;
            step_follow_parent(child->step, parent->step, from, parent->shown_status, may_revive);
            touch(flow, child, &next);
        }
    }
    return next;
}

static void release(struct step *step, struct job *job, struct moment at)
{
    if (step->inputs_size > (int64_t)STEP_MAX_INPUTS && job->state == JOB_WAITING) {
        job_refuse(job, at, CLASS_PERMANENT,
                   "the results of the steps that it waits for exceed the limit of 16 MB");
        return;
    }
    step->is_blocked = false;
    job->inputs_size = step->inputs_size;

    /* A retry of the batch may have named a later time. */
    job_unblock(job, at, BLOCKED_BY_STEPS, max_i64(at.now_ms + step->delay_ms, job->first_due_at));
}

/* A retry of its parent does not say that a message which a restore has stopped may go again. */
static void revive(struct job *job, struct moment at)
{
    int stopped = job->flags & JOB_STOPPED_BY_RESTORE;

    job_retry(job, at, ACTOR, "a step that it waits for was retried");
    if (stopped != 0 && job->state == JOB_WAITING) {
        job_refuse(job, at, job->error_class, job->error);
        job->flags |= stopped;
    }
}

/* A message that is held or unknown has a failed job, but its step is still pending. */
static void change_job(const struct flow_node *node, struct job *job, struct moment at)
{
    if (node->step->status == STEP_SKIPPED && job_can_move(job, JOB_CANCELLED))
        job_skip_step(job, at, ACTOR);
    if (node->step->status == STEP_PENDING && job->state == JOB_CANCELLED)
        revive(job, at);
    if (step_is_ready(node->step))
        release(node->step, job, at);
}

void step_flow_apply(struct jobs *jobs, struct txn *txn, const struct batch *batch,
                     const struct list *changes)
{
    struct flow flow = { txn, batch, map_in(txn->arena), list_in(txn->arena) };
    struct list level = apply_job_changes(&flow, changes);

    for (int depth = 0; level.count > 0; depth++) {
        if (depth == 2 + batch->step_count / STEPS_PER_LEVEL)
            load_whole_graph(&flow);
        level = tell_children(&flow, &level);
    }

    struct db_args ids = db_args_in(txn->arena, flow.touched.count);
    struct list steps = list_in(txn->arena);

    LIST_EACH (struct flow_node, node, &flow.touched) {
        list_append(&steps, node->step);
        if (node->step->status != node->job_status || step_is_ready(node->step))
            db_args_add(&ids, db_int(node->step->id));
    }

    struct list changed = job_store_lock_at_once(txn, ids);

    LIST_EACH (struct job, job, &changed)
        change_job(map_get_id(&flow.nodes, job->id), job, moment_of(txn));
    step_store_update(txn, &steps);
    jobs_save(jobs, txn, &changed);
}
