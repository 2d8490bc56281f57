/* draft.h - what a request says about a job that it creates, for jobs and for the records that
 * ride on jobs. draft_read runs where the request is read; the rest on an engine thread. */
#ifndef JOBS_DRAFT_H
#define JOBS_DRAFT_H

#include "core/api/keys.h"
#include "core/jobs/rules/job.h"

#define LONGEST_DELAY_MS (10 * YEAR_MS)

struct draft {
    struct creation creation; /* first, for keys_resolve */
    const char *reference;
    const char *retry;
    int64_t delay_ms;
    int64_t run_at;
    int64_t batch_id; /* set, like the id, as the operation runs */
    int64_t ttl_ms;   /* these four are the feature's to set */
    int64_t priority;
    int flags;
    struct slice payload;
};

/* Reads `key`, `reference`, `retry`, and `delay` or `run_at`. */
void draft_read(struct draft *draft, struct request *request, struct fields *item,
                struct slice json, const char *key_scope);

/* The same for a plain job, with its `payload` and `priority`. It is in the request's arena. */
struct draft *draft_read_job(struct request *request, struct fields *item, struct slice json,
                             const char *queue);

/* The new job, waiting and ready for jobs_save. keys_resolve must have given the draft its id. */
struct job *draft_make_job(const struct draft *draft, struct txn *txn, const char *tenant,
                           const char *queue);

/* The ids of the stored records that the drafts of `ops` repeat, each once. Those in `made`, a map
 * by id, are left out. */
struct db_args draft_repeated_ids(struct txn *txn, const struct list *ops, const struct map *made);

#endif
