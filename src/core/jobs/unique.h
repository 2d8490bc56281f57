/* unique.h - merges a post into the unstarted job that has the same `unique` value. Engine threads
 * only.
 *
 * A row for each value names its latest job. It is locked first, so two nodes make one job. Nothing
 * else is needed to release a value: a job that has started simply no longer counts. */
#ifndef CORE_JOBS_UNIQUE_H
#define CORE_JOBS_UNIQUE_H

#include "core/jobs/draft.h"
#include "core/jobs/jobs.h"

/* The values of the posts in one commit. */
struct uniques {
    struct jobs *jobs;
    struct txn *txn;
    struct list rows;
    struct map by_name;
};

/* The input of each of `ops` is its list of drafts, and its first parameter is the queue. */
struct uniques uniques_lock(struct jobs *jobs, struct txn *txn, const struct list *ops);

/* Refuses the request if the last job with a draft's value has not ended, and has another group. */
MUST_USE enum rc uniques_check(const struct uniques *uniques, struct request *request);

/* Merges a new draft into an unstarted job and returns that. Returns NULL if there is none. */
struct job *uniques_merge(struct uniques *uniques, const struct request *request,
                          struct draft *draft);

/* Records a job that has been made because there was none to merge into. */
void uniques_add(struct uniques *uniques, struct job *job);

/* Stores the rows, and the stored jobs that were changed. The caller saves the new jobs. */
void uniques_save(struct uniques *uniques);

/* Whether a later job has the value of this ended one. A retry would then run an old payload after
 * a newer one. */
bool unique_is_superseded(struct txn *txn, const struct job *job);

/* Call it when jobs are deleted. */
void uniques_forget(struct txn *txn, const struct list *deleted);

#endif
