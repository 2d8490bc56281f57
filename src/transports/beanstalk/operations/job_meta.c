#include <stdlib.h>

#include "transports/beanstalk/operations/operations.h"

#define DECIMAL 10

/* This is the stored order. Zeros at the end are left out, so most jobs store only "60". */
#define MEMBERS_OF(meta)                                                                \
    {                                                                                   \
        &(meta).ttr, &(meta).delay, &(meta).timeouts, &(meta).releases, &(meta).buries, \
            &(meta).kicks, &(meta).holder                                               \
    }

/* The timers do not update this text, so the latest time-out is read from the job itself. */
static int64_t unwritten_timeouts(const struct job *job)
{
    return job->ended_by == ENDED_BY_LOST_LEASE ? 1 : 0;
}

struct job_meta job_meta_of(const struct jobs *jobs, const struct job *job)
{
    struct job_meta meta = { 0 };
    int64_t *const members[] = MEMBERS_OF(meta);
    char *rest = (char *)job->beanstalk_meta;

    for (size_t i = 0; rest != NULL && i < COUNT_OF(members); i++)
        *members[i] = strtoll(rest, &rest, DECIMAL);
    if (job->beanstalk_meta == NULL) {
        int64_t lease_ms = jobs_queue(jobs, job->tenant, job->queue)->timeout_ms;

        meta.ttr = (lease_ms + SECOND_MS - 1) / SECOND_MS;
        meta.delay = (job->first_due_at - job->created_at) / SECOND_MS;
    }
    meta.timeouts += unwritten_timeouts(job);
    return meta;
}

void job_meta_store(struct arena *arena, struct job *job, struct job_meta meta)
{
    int64_t *const members[] = MEMBERS_OF(meta);
    size_t count = COUNT_OF(members);
    struct buf text = buf_in(arena);

    meta.timeouts -= unwritten_timeouts(job);
    if (job->state != JOB_RUNNING)
        meta.holder = 0;
    while (count > 1 && *members[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++) {
        buf_add_text(&text, i == 0 ? "" : " ");
        buf_add_int(&text, *members[i]);
    }
    job->beanstalk_meta = buf_text(&text);
}

void command_op_note_reservation(struct command_op *cmd, struct txn *txn, struct job *job,
                                 struct job_meta meta)
{
    meta.holder = db_own_process();
    job_meta_store(txn->arena, job, meta);
    job->flags |= JOB_IS_RESERVED;
    cmd->reservation = (struct reservation){
        .job_id = job->id,
        .token = job->token,
        .ends_at_ms = clock_steady_ms() + job->wake_at - txn->now_ms,
    };
}
