#include "batches/step.h"

#include "batches/batch.h"

/* This covers the quotes, the colon, the comma, and "null" for no result. */
#define MEMBER_OVERHEAD 8

enum step_status step_status_of(const struct job *job)
{
    switch (member_status_of(job)) {
    case MEMBER_PENDING:
        return STEP_PENDING;
    case MEMBER_SUCCEEDED:
        return STEP_SUCCEEDED;
    case MEMBER_SKIPPED:
        return job->state == JOB_CANCELLED && (job->flags & JOB_IS_WITHDRAWN) == 0 ? STEP_SKIPPED
                                                                                   : STEP_FAILED;
    default:
        return STEP_FAILED;
    }
}

int64_t step_result_size(const struct job *job)
{
    return (int64_t)(slice_of(job->step).size + job->result.size + MEMBER_OVERHEAD);
}

static int64_t as_failure(enum step_status status)
{
    return status == STEP_SKIPPED || status == STEP_FAILED ? 1 : 0;
}

void step_add_parent(struct step *step, const struct step *parent)
{
    step->is_blocked = true;
    step->unfinished_parents += parent->status == STEP_SUCCEEDED ? 0 : 1;
    step->failed_parents += as_failure(parent->status);
    step->inputs_size += parent->result_size;
}

void step_skip_if_doomed(struct step *step)
{
    if (step->status == STEP_PENDING && step->failed_parents > 0)
        step->status = STEP_SKIPPED;
}

void step_follow_parent(struct step *step, const struct step *parent, enum step_status from,
                        enum step_status to, bool may_revive)
{
    int64_t more_failures = as_failure(to) - as_failure(from);

    step->failed_parents += more_failures;
    if (to == STEP_SUCCEEDED) {
        step->unfinished_parents--;
        step->inputs_size += parent->result_size;
    }
    if (may_revive && more_failures < 0 && step->failed_parents == 0 &&
        step->status == STEP_SKIPPED)
        step->status = STEP_PENDING;
    step_skip_if_doomed(step);
}

bool step_is_ready(const struct step *step)
{
    return step->is_blocked && step->status == STEP_PENDING && step->unfinished_parents == 0;
}

static struct list path_from(const struct list *path, const struct step_node *start)
{
    struct list cycle = list_in(path->arena);

    LIST_EACH (struct step_node, node, path) {
        if (node == start || cycle.count > 0)
            list_append(&cycle, node);
    }
    return cycle;
}

/* This is a depth-first search with its own stack, as a chain can be 10,000 long. */
struct list step_find_cycle(const struct list *nodes)
{
    struct list path = list_in(nodes->arena);

    LIST_EACH (struct step_node, root, nodes) {
        list_append(&path, root);
        while (path.count > 0) {
            struct step_node *node = list_at(&path, path.count - 1);

            node->is_on_path = node->next_parent < node->parents.count;
            if (!node->is_on_path) {
                list_pop(&path);
                continue;
            }

            struct step_node *parent = list_at(&node->parents, node->next_parent++);

            if (parent->is_on_path)
                return path_from(&path, parent);
            list_append(&path, parent);
        }
    }
    return path;
}
