/* step.h - an item of a batch that other items can wait for, or that waits for others. The steps
 * that it waits for are its parents. These rules change only the struct. Any thread may call them.
 *
 * A step counts its parents that have not succeeded, so 10,000 parents cost one update each. If a
 * parent fails, the step is skipped, and so are its own children. If that parent is retried, they
 * all wait again. */
#ifndef BATCHES_STEP_H
#define BATCHES_STEP_H

#include "base/list.h"
#include "core/jobs/rules/job.h"

#define BATCH_MAX_STEPS 10000
#define BATCH_MAX_LINKS 100000 /* names in all of its `after` lists */
#define STEP_MAX_INPUTS (16 * MIB)

/* The numbers are stored. */
enum step_status {
    STEP_PENDING,
    STEP_SUCCEEDED,
    STEP_SKIPPED,
    STEP_FAILED, /* or ended in any other way that only a person can undo */
    STEP_STATUS_COUNT,
};

struct step {
    int64_t id; /* its job's */
    int64_t batch_id;
    const char *name; /* "" if nothing waits for it */
    enum step_status status;
    bool is_blocked; /* it has parents, and has not been released */
    int64_t unfinished_parents;
    int64_t failed_parents; /* among those; the skipped count too */
    int64_t delay_ms;
    int64_t result_size; /* as a member of a child's inputs, once it has succeeded */
    int64_t inputs_size;
};

enum step_status step_status_of(const struct job *job);

/* Returns the result_size of a job that has just succeeded. */
int64_t step_result_size(const struct job *job);

/* Counts a new parent. */
void step_add_parent(struct step *step, const struct step *parent);

/* Counts a parent's change from one status to another, and skips the step or lets it wait again.
 * The latter happens only if `may_revive`. */
void step_follow_parent(struct step *step, const struct step *parent, enum step_status from,
                        enum step_status to, bool may_revive);

/* Skips a pending step if a parent has failed. */
void step_skip_if_doomed(struct step *step);

bool step_is_ready(const struct step *step);

/* A node of a graph that is checked for cycles. */
struct step_node {
    const char *name;
    struct list parents; /* of struct step_node */

    /* These start as zeros. */
    size_t next_parent;
    bool is_on_path;
};

/* Returns the nodes of a cycle, each followed by a parent of its own. It is empty if there is none.
 */
struct list step_find_cycle(const struct list *nodes);

#endif
