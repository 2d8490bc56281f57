/* members.h - jobs that belong to a batch, and what the job engine asks of the feature that keeps
 * batches. Engine threads only. */
#ifndef JOBS_MEMBERS_H
#define JOBS_MEMBERS_H

#include "api/request.h"
#include "engine/txn.h"
#include "jobs/job.h"

/* Each function gets `context`, and jobs that are members and are locked. */
struct batch_hooks {
    void *context;

    /* Before the job is stored, or deleted. `saving` sets its standing. */
    void (*saving)(void *context, struct txn *txn, struct job *job);
    void (*deleting)(void *context, struct txn *txn, const struct job *job);

    /* Who has cancelled each batch that is cancelled, by the batch's id. Any of `jobs` may belong
     * to none. */
    struct map (*cancellers)(void *context, struct txn *txn, const struct list *jobs);

    /* A person retries one member, which opens a new round. The first may refuse the request. */
    enum rc (*check_retry)(void *context, struct txn *txn, struct request *request,
                           const struct job *job);
    void (*retrying)(void *context, struct txn *txn, const struct request *request,
                     const struct job *job, const char *reason);
};

/* Refuses a retry in a batch unless it has a reason and says that a second run is harmless. */
enum rc members_check_confirmed(const char *reason, bool is_confirmed, struct err *err);

#endif
