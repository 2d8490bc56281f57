#include <stdlib.h>

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "batches/steps.h"
#include "core/api/page.h"
#include "core/node/audit_run.h"

static struct slice inputs_of(struct arena *arena, const struct step_parents *row,
                              const struct map *results)
{
    struct json_walk walk = json_walk(slice_of(row == NULL ? NULL : row->parents));
    struct buf inputs = buf_in(arena);

    json_begin_object(&inputs, NULL);
    while (json_next(&walk)) {
        const struct job *parent = map_get_id(results, json_find_int(arena, walk.value, ""));

        json_put_name(&inputs, json_decode(arena, walk.name));
        json_put_raw(&inputs, NULL, parent == NULL ? NO_SLICE : parent->result);
    }
    json_end_object(&inputs);
    return buf_slice(&inputs);
}

static struct db_args all_parent_ids(struct arena *arena, const struct list *jobs,
                                     const struct map *rows)
{
    struct list lists = list_in(arena);
    size_t count = 0;

    LIST_EACH (struct job, job, jobs) {
        struct db_args *own = arena_alloc(arena, sizeof *own);

        *own = step_parent_ids(arena, map_get_id(rows, job->id));
        count += own->count;
        list_append(&lists, own);
    }

    struct db_args ids = db_args_in(arena, count);

    LIST_EACH (struct db_args, own, &lists) {
        for (size_t i = 0; i < own->count; i++)
            db_args_add(&ids, own->values[i]);
    }
    db_ids_make_distinct(&ids);
    return ids;
}

void steps_give_inputs(void *context, struct txn *txn, const struct list *leased)
{
    struct list steps = list_in(txn->arena);

    (void)context;
    LIST_EACH (struct job, job, leased) {
        if ((job->flags & JOB_IS_STEP) != 0 && !queue_is_builtin(job->queue))
            list_append(&steps, job);
    }

    struct db_args ids = db_args_in(txn->arena, steps.count);

    LIST_EACH (struct job, job, &steps) {
        if (job->inputs_size > 0)
            db_args_add(&ids, db_int(job->id));
    }

    struct map rows = step_store_parents(txn, ids);
    struct map results = job_store_results_by_id(txn, all_parent_ids(txn->arena, &steps, &rows));

    LIST_EACH (struct job, job, &steps)
        job->inputs = inputs_of(txn->arena, map_get_id(&rows, job->id), &results);
}

/* Returns a parent that has not succeeded, or NULL. It prefers one that has ended. */
static const struct step *find_awaited(struct txn *txn, int64_t id)
{
    struct map rows = step_store_parents(txn, DB_ARGS(db_int(id)));
    struct list parents = step_store_fetch(txn, step_parent_ids(txn->arena, map_get_id(&rows, id)));
    const struct step *awaited = NULL;

    LIST_EACH (struct step, parent, &parents) {
        if (parent->status != STEP_SUCCEEDED &&
            (awaited == NULL || parent->status > awaited->status))
            awaited = parent;
    }
    return awaited;
}

int64_t steps_find_awaited(void *context, struct txn *txn, const struct job *job)
{
    const struct step *awaited = find_awaited(txn, job->id);

    (void)context;
    return awaited == NULL ? 0 : awaited->id;
}

enum rc steps_check_retry(void *context, struct txn *txn, struct request *request,
                          const struct job *job, enum manual_change change)
{
    if (change != MANUAL_RETRY || (job->blocked_by & BLOCKED_BY_STEPS) == 0)
        return RC_OK;

    const struct step *awaited = find_awaited(txn, job->id);

    (void)context;
    if (awaited == NULL || awaited->status == STEP_PENDING)
        return RC_OK;
    return err_coded(
        &request->op.err, RC_CONFLICT, "wrong_state",
        "it waits for the step \"%s\", which has not succeeded; retry that step, or the batch",
        awaited->name);
}

/* All of a batch's steps, with their jobs and their parents. */
struct graph {
    struct list steps;
    struct map jobs; /* they have only the columns that tell how they have ended */
    struct map parents;
};

static int by_id(const void *a, const void *b)
{
    const struct step *left = *(void *const *)a;
    const struct step *right = *(void *const *)b;

    return (left->id > right->id) - (left->id < right->id);
}

static struct graph read_graph(struct txn *txn, const struct batch *batch)
{
    struct list steps = step_store_of_batch(txn, batch->id);
    struct db_args ids = db_args_in(txn->arena, steps.count);

    qsort(list_slots(&steps), steps.count, sizeof(void *), by_id);
    LIST_EACH (struct step, step, &steps)
        db_args_add(&ids, db_int(step->id));
    return (struct graph){ steps, job_store_errors_by_id(txn, txn->arena, ids),
                           step_store_parents(txn, ids) };
}

/* Whether a parent's job has yet to end, the step has counted that, and none has failed. */
static bool will_be_woken(struct arena *arena, const struct graph *graph, const struct step *step)
{
    struct db_args ids = step_parent_ids(arena, map_get_id(&graph->parents, step->id));
    int64_t pending = 0;

    for (size_t i = 0; i < ids.count; i++) {
        const struct job *parent = map_get_id(&graph->jobs, ids.values[i].integer);

        if (parent != NULL && parent->member_status == MEMBER_PENDING)
            pending++;
    }
    return step->is_blocked && pending > 0 && pending == step->unfinished_parents;
}

void steps_audit(struct audit_run *run, const struct batch *batch)
{
    if (batch->step_count == 0 || batch->counts.of[MEMBER_PENDING] == 0)
        return;

    struct graph graph = read_graph(&run->txn, batch);

    LIST_EACH (struct step, step, &graph.steps) {
        const struct job *job = map_get_id(&graph.jobs, step->id);

        if (job != NULL && job_is_blocked(job) && job->blocked_by == BLOCKED_BY_STEPS &&
            !will_be_woken(run->txn.arena, &graph, step))
            audit_run_report(run, "never_woken",
                             "job %" PRId64 " is blocked, but no job will wake it", job->id);
    }
}

static const char *state_of(const struct step *step, const struct job *job)
{
    if (job == NULL)
        return step->status == STEP_SUCCEEDED ? "succeeded" : "deleted";
    if (job->member_status != MEMBER_PENDING)
        return member_status_names[job->member_status];
    if (member_is_stuck(job))
        return "held";
    return job_is_blocked(job) ? "blocked" : job_state_names[job->state];
}

static void put_step(struct buf *out, const struct graph *graph, const struct step *step,
                     bool is_masked)
{
    const struct job *job = map_get_id(&graph->jobs, step->id);
    struct db_args after = step_parent_ids(out->arena, map_get_id(&graph->parents, step->id));
    bool is_message = job != NULL && queue_is_builtin(job->queue);

    json_begin_object(out, NULL);
    json_put_id(out, "id", step->id);
    json_put_text(out, "step",
                  *step->name == '\0' ? NULL : mask_if(out->arena, step->name, is_masked));
    json_put_text(out, "state", state_of(step, job));
    json_put_bool(out, "message", is_message);
    json_put_text(out, "queue", job == NULL || is_message ? NULL : job->queue);
    json_begin_array(out, "after");
    for (size_t i = 0; i < after.count; i++)
        json_put_id(out, NULL, after.values[i].integer);
    json_end_array(out);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);

    if (batch == NULL)
        return;

    struct graph graph = read_graph(txn, batch);

    page_begin(&op->reply);
    LIST_EACH (struct step, step, &graph.steps)
        put_step(&op->reply, &graph, step, caller_is_masked(request_of(op)->caller));
    page_end(&op->reply, NULL);
}

const struct route step_routes[] = {
    { "GET", "/v1/batches/{id}/steps", MAY_READ, .read = page_read_plain,
      .kind = OP_READ(run_list) },
    { 0 },
};
