/* member_store.h - the SQL that finds the jobs of a batch. Engine threads only. Results live in the
 * transaction's arena. */
#ifndef JOBS_STORE_MEMBER_STORE_H
#define JOBS_STORE_MEMBER_STORE_H

#include "core/jobs/store/job_store.h"

/* The members of a batch that have one standing, in the order of their ids. */
struct member_range {
    int64_t batch_id;
    enum member_status standing;
    int64_t after_id;
};

struct db_args job_store_member_ids(struct txn *txn, struct member_range range, size_t limit);

/* Counts up to `limit`, and moves the range on. */
int64_t job_store_count_members(struct txn *txn, struct member_range *range, int64_t limit);

/* Locks those up to `last_id`, and passes over any that are locked already. */
struct list job_store_free_members(struct txn *txn, struct member_range range, int64_t last_id);

/* Gives each member with only what tells how it has ended. It reads a
 * few at a time, so that a million take no more memory than a thousand. `scratch` does not last. */
typedef void member_visit(void *context, struct arena *scratch, const struct job *job);
void job_store_visit_member_errors(struct txn *txn, struct member_range range, member_visit *visit,
                                   void *context);

/* As much of the jobs with these ids, in `arena`. */
struct map job_store_errors_by_id(struct txn *txn, struct arena *arena, struct db_args ids);

bool job_store_has_running_member(struct txn *txn, int64_t batch_id);

#endif
