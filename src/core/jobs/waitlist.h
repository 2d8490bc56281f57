/* waitlist.h - jobs whose time has come, but whose destination is down or has too many attempts in
 * flight. They are kept out of the lease index, so that they delay no other jobs, and their runner
 * reads the first few of each list. Engine threads only.
 *
 * The jobs of one list are alike: if the first cannot go, neither can the rest. A list changes only
 * under its queue's lock, but a job leaves it with any change of its own. */
#ifndef CORE_JOBS_WAITLIST_H
#define CORE_JOBS_WAITLIST_H

#include "core/jobs/jobs.h"

struct waitlist {
    int64_t id;
    const char *tenant;
    const char *queue;
    int64_t check_at; /* 0: in each step of its runner */
};

/* `key` says what its jobs wait for. */
int64_t waitlist_id(const char *tenant, const char *queue, const char *key);

/* Returns up to `limit` of a queue's lists, in the order of check_at. */
struct list waitlists_of(struct txn *txn, const char *tenant, const char *queue, size_t limit);

void waitlists_write(struct txn *txn, enum db_write how, const struct list *waitlists);

/* Makes the runner's next step check the list, if there is one with this id. */
void waitlist_wake(struct txn *txn, int64_t id);

/* Locks and returns the list's first jobs, in no set order. It skips jobs that are locked already,
 * but includes them in `*count`. */
struct list waitlist_first_jobs(struct txn *txn, int64_t id, size_t limit, size_t *count);

/* Locks the newest of the most urgent jobs that have never failed. NULL if that is not possible. */
struct job *waitlist_lock_newest_untried(struct txn *txn, int64_t id);

/* Call these when jobs are stored or deleted, to keep the lists in step with them. */
void waitlists_note_saved(struct txn *txn, const struct list *saved);
void waitlists_forget(struct txn *txn, const struct list *deleted);

/* Returns up to `limit` jobs to a queue that no longer has a runner. True if there may be more. */
bool waitlists_release_orphans(struct jobs *jobs, struct txn *txn, size_t limit);

#endif
