/* sequence_store.h - the SQL of sequences. Engine threads only. Results are in the transaction's
 * arena. An entry is changed only under the lock of its sequence. */
#ifndef CORE_JOBS_STORE_SEQUENCE_STORE_H
#define CORE_JOBS_STORE_SEQUENCE_STORE_H

#include "core/engine/txn.h"
#include "core/jobs/rules/job.h"
#include "core/jobs/rules/sequence.h"

/* A job can be in two sequences, so `kind` is BLOCKED_BY_GROUP or BLOCKED_BY_UNIQUE. */
static inline int64_t sequence_entry_id(int64_t job_id, enum blocker kind)
{
    return 2 * job_id + (kind == BLOCKED_BY_UNIQUE ? 1 : 0);
}

static inline int64_t sequence_job_id(int64_t entry_id)
{
    return entry_id / 2;
}

/* Returns NULL if the job has no sequence of that kind. */
const char *sequence_name(struct arena *arena, const struct job *job, enum blocker kind);

/* Locks the sequences, and maps them by name. One that does not exist is made empty. */
struct map sequence_store_lock(struct txn *txn, const struct list *names);

/* Writes locked sequences, and deletes the empty ones. */
void sequence_store_save(struct txn *txn, const struct list *sequences);

/* Returns the id of the sequence's first job, or 0. */
int64_t sequence_store_first_job(struct txn *txn, const char *name);

/* `ids` may have repeats and zeros. */
struct list sequence_store_entries(struct txn *txn, struct db_args ids);

void sequence_store_save_entries(struct txn *txn, const struct list *entries);

#endif
