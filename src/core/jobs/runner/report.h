/* report.h - the operation by which the holder of a lease reports the result. Workers that pull and
 * bida's own attempts both use it. Its context is the struct jobs. Engine threads only. */
#ifndef CORE_JOBS_RUNNER_REPORT_H
#define CORE_JOBS_RUNNER_REPORT_H

#include "core/jobs/jobs.h"

enum report_verb {
    REPORT_ACK,
    REPORT_FAIL,
    REPORT_SNOOZE,
    REPORT_EXTEND,
};

struct report {
    int64_t job_id;
    int64_t token;
    enum report_verb verb;
    struct slice result;    /* of an ack; JSON, or absent */
    struct verdict verdict; /* to fail */
    int64_t duration_ms;    /* to snooze; or to extend, where 0 is the queue's usual lease */

    /* These are the result, and are valid while `answer` runs. */
    struct job *job;  /* NULL if the tenant has no such job */
    bool is_accepted; /* also when it repeats the report that ended this lease */
};

/* The operation's input. */
struct reports {
    const char *tenant;
    /* This is set for bida's own attempt, which is then the operation's owner. Only such a report
     * can reach a job in a built-in queue. */
    const struct queue *queue;
    struct list items;
    void (*answer)(struct txn *txn, struct op *op); /* may be NULL */
};

extern const struct op_kind report_kind;

/* Updates the health of the destinations of `attempts`, and marks each failure that is part of an
 * outage. Call it before the verdicts are applied. Returns the job ids for outages_wake. */
struct list outages_observe(struct jobs *jobs, struct txn *txn, const struct list *attempts);

/* Ends the backoff of jobs whose failures began an outage that is now over. */
void outages_wake(struct jobs *jobs, struct txn *txn, const struct list *ids);

#endif
