/* person_index.h - remembers which jobs of bida's own making have a person's details in their
 * payloads, so that an erasure can find them. Engine threads only. */
#ifndef JOBS_STORE_PERSON_INDEX_H
#define JOBS_STORE_PERSON_INDEX_H

#include "core/engine/txn.h"
#include "core/jobs/rules/job.h"

/* The jobs are new, and not saved yet. */
void person_index_add(struct txn *txn, const struct list *jobs, const char *person);

/* The ids of up to `limit` jobs. */
struct db_args person_index_find(struct txn *txn, const char *tenant, const char *person,
                                 size_t limit);

/* The jobs are being deleted. */
void person_index_forget(struct txn *txn, const struct list *jobs);

#endif
