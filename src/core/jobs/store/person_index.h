/* person_index.h - records which of the jobs that bida makes have a person's data in their
 * payloads, so that an erasure can find them. Engine threads only. */
#ifndef CORE_JOBS_STORE_PERSON_INDEX_H
#define CORE_JOBS_STORE_PERSON_INDEX_H

#include "core/engine/txn.h"
#include "core/jobs/rules/job.h"

/* The jobs must be new and not yet saved. */
void person_index_add(struct txn *txn, const struct list *jobs, const char *person);

struct db_args person_index_find(struct txn *txn, const char *tenant, const char *person,
                                 size_t limit);

/* Call it when the jobs are deleted. */
void person_index_forget(struct txn *txn, const struct list *jobs);

#endif
