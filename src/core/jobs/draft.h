/* draft.h - what a request says about a job that it creates, or about a record that a job carries.
 * The `read` functions run on the transport's thread, and the rest on an engine thread. */
#ifndef CORE_JOBS_DRAFT_H
#define CORE_JOBS_DRAFT_H

#include "core/api/keys.h"
#include "core/jobs/rules/job.h"

#define LONGEST_DELAY_MS (10 * YEAR_MS)

struct draft {
    struct creation creation; /* first, for keys_resolve */
    const char *reference;
    const char *retry;
    int64_t delay_ms;
    int64_t run_at;   /* a date */
    int64_t batch_id; /* set, like the id, as the operation runs */
    int64_t ttl_ms;   /* the feature sets these four */
    int64_t priority;
    int flags;
    struct slice payload;

    /* Only a plain job has these. */
    const char *name;
    const char *group;
    const char *tags; /* as in struct job */
    const char *unique;
    int64_t debounce_ms;
    int64_t debounce_max_ms;

    /* Only an item of a batch has these. */
    const char *queue;
    const char *step;
    bool waits_for_steps; /* its delay then starts when they have succeeded */
};

/* Reads `key`, `first_wins`, `reference`, `retry`, and `delay` or `run_at`. */
void draft_read(struct draft *draft, struct request *request, struct fields *item,
                struct slice json, const char *key_scope);

/* Does the same for a plain job, and also reads `payload`, `priority`, `name`, `group` and `tags`.
 */
struct draft *draft_read_job(struct request *request, struct fields *item, struct slice json,
                             const char *queue);

/* Reads `unique`, `debounce` and `debounce_max`. */
void draft_read_unique(struct draft *draft, struct fields *item);

/* Returns a waiting job, ready for jobs_save. keys_resolve must have given the draft its id. */
struct job *draft_make_job(const struct draft *draft, struct txn *txn, const char *tenant,
                           const char *queue);

/* Returns the distinct ids of the records that the drafts of `ops` repeat, unless in `made`. */
struct db_args draft_repeated_ids(struct txn *txn, const struct list *ops, const struct map *made);

#endif
