/* waitlist.h - jobs whose time has come, but whose destination cannot take them: it is down, or has
 * its share in flight. They are kept out of the lease index, so that they hold up no others, and
 * their lane looks at the first few of each list. Engine threads only.
 *
 * The jobs of one list are alike: if the first cannot go, nor can the rest. A list changes only
 * under its queue's lock, but a job leaves it with any change of its own. */
#ifndef JOBS_WAITLIST_H
#define JOBS_WAITLIST_H

#include "core/jobs/jobs.h"

struct waitlist {
    int64_t id;
    const char *tenant;
    const char *queue;
    int64_t check_at; /* 0: at each turn of its lane */
};

/* `key` says what its jobs wait for. */
int64_t waitlist_id(const char *tenant, const char *queue, const char *key);

/* Up to `limit` of a queue's lists, those to look at soonest first. */
struct list waitlists_of(struct txn *txn, const char *tenant, const char *queue, size_t limit);

void waitlists_write(struct txn *txn, enum db_write how, const struct list *waitlists);

/* Has the next turn look at the list, if there is one with this id. */
void waitlist_wake(struct txn *txn, int64_t id);

/* Its first jobs, in no set order, locked. It passes over those that are locked already, and gives
 * in `*count` how many there were with those. */
struct list waitlist_first_jobs(struct txn *txn, int64_t id, size_t limit, size_t *count);

/* Locks the newest of the most urgent jobs that have never failed. NULL if that is not possible. */
struct job *waitlist_lock_newest_untried(struct txn *txn, int64_t id);

/* For jobs_save and for pruning: the jobs are being stored, or deleted. */
void waitlists_note_saved(struct txn *txn, const struct list *saved);
void waitlists_forget(struct txn *txn, const struct list *deleted);

/* Gives up to `limit` jobs back to queues that have no lane any more. True if there may be more. */
bool waitlists_release_orphans(struct jobs *jobs, struct txn *txn, size_t limit);

#endif
