/* job.h - a job and its state machine. These rules change only the struct; jobs_save stores the
 * result. Any thread may call them.
 *
 *               +----------- snooze, or a failure that may be retried ----+
 *               v                                                         |
 *   new --> waiting ------------------- lease ------------------------> running --> succeeded
 *            |  ^ ^                                                       |
 *            |  | +------ retry by hand ------ failed <-------------------+
 *            v  |                                |
 *          cancelled <---------------------------+
 *
 * A job whose deadline passes is cancelled, with ENDED_BY_DEADLINE. A job's owner may also fail it
 * without an attempt (job_refuse), or learn late that it succeeded (job_confirm). */
#ifndef CORE_JOBS_RULES_JOB_H
#define CORE_JOBS_RULES_JOB_H

#include "base/clock.h"
#include "core/jobs/rules/retry.h"
#include "core/outbound/verdict.h"

#define JOB_DEFAULT_PRIORITY 1024
#define JOB_MAX_PRIORITY INT64_C(4294967295)
#define JOB_MAX_PAYLOAD (4 * MIB)
#define JOB_MAX_REFERENCE 255
#define JOB_MAX_ERROR 2000       /* a longer one is cut */
#define JOB_MAX_TRACE (16 * KIB) /* the same */
#define JOB_MAX_LABEL 255        /* a name, a group, a tag, a unique value or a step */
#define JOB_MAX_TAGS 20
#define JOB_MAX_RESULT (64 * KIB)

#define DEFAULT_LEASE_MS MINUTE_MS
#define LONGEST_LEASE_MS (7 * DAY_MS)

/* The numbers of these four enums are stored. */
enum job_state {
    JOB_UNSTORED,
    JOB_WAITING,
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT,
};

/* What last ended a lease or a wait. */
enum job_ending {
    ENDED_BY_NOTHING,
    ENDED_BY_ACK,
    ENDED_BY_FAIL,
    ENDED_BY_SNOOZE,
    ENDED_BY_LOST_LEASE, /* the lease ran out, or its worker is gone */
    ENDED_BY_DEADLINE,
    ENDED_BY_PERSON,
    JOB_ENDING_COUNT,
};

enum job_flag {
    JOB_IS_AT_MOST_ONCE = 1, /* doing it twice is worse than not doing it */
    JOB_IS_EVENT = 2,        /* it reports an outcome, so its own outcome makes no event */
    JOB_IS_SINGLE_USE = 4,   /* its content is erased when it ends */
    JOB_IS_WITHDRAWN = 8,    /* it is not wanted any more: where it would wait, it is cancelled */
    JOB_HAS_PERSONAL_DATA = 16, /* person_index.h */
    JOB_IS_SKIPPED = 32,        /* like a withdrawn job, but only until its batch is retried */
    JOB_FAILED_BY_POLICY = 64,  /* a policy such as a suppression failed it; nobody need act */
    JOB_IS_OWED = 128,          /* another record depends on it, so it is never dropped undone */
    JOB_IS_OPAQUE = 256,        /* its payload is not JSON */
    JOB_IS_RESERVED = 512,      /* it is running, and its lease ends with its worker's connection */
    JOB_IS_WAITLISTED = 1024,   /* its time has come, but it is on a waitlist; waitlist.h */
    JOB_FAILED_IN_OUTAGE = 2048, /* an attempt reached its worker and failed in an outage */
    JOB_IS_STEP = 4096,          /* its batch has it in a graph of steps */
    JOB_HAS_RESULT = 8192,
    JOB_IS_IN_SEQUENCE = 16384, /* sequences.h */
    JOB_HAS_FALLBACK = 32768,   /* these three are for fallback.h */
    JOB_IS_OVERDUE = 65536,
    JOB_HAS_FALLEN_BACK = 131072,
    JOB_IS_TRIAL = 262144, /* a person is waiting to see it, so quiet hours do not hold it */
    JOB_STOPPED_BY_RESTORE = 524288, /* until it is retried, nothing follows from its end */
};

/* A blocked job is waiting, but no timer makes it due: the end of another job does. These are bits,
 * and they are stored. */
enum blocker {
    BLOCKED_BY_GROUP = 1,
    BLOCKED_BY_UNIQUE = 2,
    BLOCKED_BY_STEPS = 4, /* it stays set if the job ends, so a retry is blocked again */
};

/* How a job counts in its batch. */
enum member_status {
    MEMBER_NONE,
    MEMBER_PENDING,
    MEMBER_SUCCEEDED,
    MEMBER_FAILED,
    MEMBER_SKIPPED,
    MEMBER_STATUS_COUNT,
};

extern const char *const job_state_names[JOB_STATE_COUNT];

/* Times are by the store's clock (calendar.h), and 0 for none. */
struct job {
    int64_t id;
    const char *tenant;
    const char *queue;
    enum job_state state;
    bool is_due;        /* waiting, and ready to be leased */
    int64_t blocked_by; /* enum blocker */
    int64_t priority;
    int flags;
    int64_t batch_id;                 /* 0 if it is in none */
    enum member_status member_status; /* as of its last save */

    int64_t created_at;
    int64_t run_at;       /* when it is, or last was, due */
    int64_t first_due_at; /* where the policy's `within` starts */
    int64_t expires_at;   /* the deadline: no attempt starts from then on */
    int64_t wake_at;      /* when job_wake has work: it comes due or expires, or its lease ends */
    int64_t finished_at;

    int64_t attempt; /* attempts spent, counting one that is running */
    int64_t token;   /* of the latest lease; each is higher than the last */
    enum job_ending ended_by;
    const char *provider; /* who makes the latest attempt, if bida does */
    int64_t worker_id;    /* who makes it otherwise; worker_registry.h */

    /* Most jobs succeed at once, so a running or successful attempt is not copied into
     * `attempts`. It is there if `started_at` is not 0. */
    int64_t started_at;
    const char *attempts; /* history.h */
    const char *actions;  /* history.h */
    enum error_class error_class;
    const char *error;

    const char *idempotency_key;
    const char *reference;
    const char *name;
    const char *group;
    const char *unique;
    const char *step;
    const char *tags;           /* a JSON list of distinct strings, or NULL */
    int64_t scheduled_for;      /* a date, if it is a run of a schedule */
    const char *retry;          /* JSON that overrides the queue's policy, or NULL */
    const char *beanstalk_meta; /* what the beanstalk listener keeps with it, or NULL */
    int64_t payload_size;
    struct slice payload; /* a large one is absent until job_store_load_payloads */
    struct slice result;  /* absent until job_store_load_results */
    int64_t inputs_size;  /* of the results of the steps that it has waited for */
    struct slice inputs;  /* a step has these once it is leased */

    /* These are for jobs_save. */
    const struct job *original; /* as it was read; NULL if it is new */
    int64_t run_date;           /* a new job's run_at, if it was given as a date; dated_jobs.h */
    bool is_woken;              /* by the timers */
    bool makes_no_event;
    bool has_ended_attempt;
    bool has_private_error; /* as the verdict of that attempt says */
    bool is_unwelcome;      /* it has failed because its recipient is banned or has opted out */
    int64_t waitlist_id;    /* of the waitlist that it was read from, or is to join */
    bool is_sample;         /* it was taken from the back of that waitlist, as a probe */

    /* These are the forms in which the store keeps some of the members above. */
    enum job_state outcome; /* the state if it is final, and otherwise 0 */
    int64_t clock_at;       /* finished_at or wake_at, of which a job has at most one */
    int64_t lease_number;   /* token minus id; jobs that are leased together have the same one */
    struct slice small_payload; /* absent if the payload is kept apart */
};

/* What the rules need from their caller. New texts go in the arena. */
struct moment {
    struct arena *arena;
    int64_t now_ms;
};

static inline bool job_state_is_final(enum job_state state)
{
    return state >= JOB_SUCCEEDED;
}

static inline enum job_state job_outcome_of(enum job_state state)
{
    return job_state_is_final(state) ? state : JOB_UNSTORED;
}

static inline bool job_is_blocked(const struct job *job)
{
    return job->state == JOB_WAITING && job->blocked_by != 0;
}

/* Whether it is waiting for its own time, and for nothing else. */
static inline bool job_is_delayed(const struct job *job)
{
    return job->state == JOB_WAITING && !job->is_due && job->blocked_by == 0 &&
           (job->flags & JOB_IS_WAITLISTED) == 0;
}

/* Whether it has ended, but is not pruned until its batch is. A retry of the batch needs it. */
static inline bool job_is_kept_for_batch(const struct job *job)
{
    return (job->flags & JOB_IS_STEP) != 0 &&
           (job->state == JOB_SUCCEEDED || job->state == JOB_CANCELLED);
}

bool job_can_move(const struct job *job, enum job_state to);

/* Defines the order in which a queue's jobs are leased. */
bool job_goes_before(const struct job *job, const struct job *other);

/* Makes a new job wait until `run_at`, or for no time if that has passed. `ttl_ms` may be 0. */
void job_admit(struct job *job, struct moment at, int64_t run_at, int64_t ttl_ms);

/* Starts an attempt of a job that is due or waitlisted. `new_id` comes from txn_new_id. Jobs that
 * are leased together may use the same one, and still get different tokens. */
void job_start(struct job *job, struct moment at, int64_t new_id, int64_t lease_ms);

/* These four are for a job that is running. */
void job_extend(struct job *job, struct moment at, int64_t lease_ms);
void job_succeed(struct job *job, struct moment at);
void job_snooze(struct job *job, struct moment at, int64_t delay_ms);
void job_fail(struct job *job, struct moment at, struct verdict verdict,
              const struct retry_policy *policy);

/* Ends a lease that no worker has got. The job keeps its attempts and its place in the queue. */
void job_return(struct job *job, struct moment at);

/* Like job_fail, but the worker says how long to wait, and no policy limits the attempts. With no
 * wait, the job keeps its place in the queue. */
void job_release(struct job *job, struct moment at, struct verdict verdict, int64_t wait_ms);

/* Ends a running attempt whose worker is gone. A retry is due at once. */
void job_abandon(struct job *job, struct moment at, const char *why,
                 const struct retry_policy *policy);

/* Does whatever `wake_at` was set for. That time must have come. */
void job_wake(struct job *job, struct moment at, const struct retry_policy *policy);

/* These are for a person's request, and job_can_move must allow the change. A retry restarts the
 * attempts, `within` and the deadline. */
void job_cancel(struct job *job, struct moment at, const char *actor, const char *reason);
void job_retry(struct job *job, struct moment at, const char *actor, const char *reason);

/* Like job_retry, but the deadline stays, because nobody has checked this particular job. */
void job_retry_in_bulk(struct job *job, struct moment at, const char *actor, const char *reason);

/* Follows either retry if the person has named a time. A retry is otherwise never early. */
void job_reschedule(struct job *job, struct moment at, int64_t run_at);

/* Whether the job was set for `run_at`, and has not come due. It may have been cancelled since. */
bool job_is_set_for(const struct job *job, int64_t run_at);

/* Gives such a job another time, because the date has stepped. Its deadline moves with it. */
void job_follow_date(struct job *job, struct moment at, int64_t run_at);

/* Whether the job's deadline has come at `at_ms`. */
bool job_is_too_late(const struct job *job, int64_t at_ms);

/* The rest are for the feature that owns the job. */

/* Undoes job_start, as if the job had only been read. */
void job_undo_start(struct job *job);

/* Takes a job that is due or waitlisted out of its queue's order, and puts it on a waitlist. It is
 * due again at `until_ms`, if nothing has started it by then. */
void job_waitlist(struct job *job, int64_t waitlist_id, int64_t until_ms);

/* Blocks a waiting job. `blockers` has bits of enum blocker. */
void job_block(struct job *job, int blockers);

/* Ends one cause. If it was the last, the job's retry policy and deadline start anew, and it is due
 * at `run_at`. */
void job_unblock(struct job *job, struct moment at, enum blocker blocker, int64_t run_at);

/* Makes a job that is due wait until the timers reach `wake_at`, which may have passed. */
void job_leave_for_timers(struct job *job, int64_t wake_at);

/* Whether it is waiting, and no worker has ever had it. */
bool job_is_unstarted(const struct job *job);

/* Makes such a job wait until a later time. It gives up its place in its sequences. */
void job_put_off(struct job *job, struct moment at, int64_t run_at);

/* Whether no attempt has failed since it was made, or retried by hand. */
bool job_is_untried(const struct job *job);

/* Fails a job that is waiting or has just been started, and records no attempt. */
void job_refuse(struct job *job, struct moment at, enum error_class class, const char *error);

/* Does the same when the shop's own policy is the cause, as with a suppressed recipient. */
void job_fail_by_policy(struct job *job, struct moment at, enum error_class class,
                        const char *error);

/* Makes a waiting or failed job due now. Unlike job_retry, it restarts nothing. */
void job_resume(struct job *job, struct moment at);

/* Does the same, but a job that has been due before gets its place in the queue back. */
void job_kick(struct job *job, struct moment at);

/* Records, for a job that has not succeeded yet, that `actor` says an attempt did succeed. */
void job_confirm(struct job *job, struct moment at, const char *actor, const char *reason);

/* Cancels a waiting job. A running one may finish its attempt, and a failed one stays failed, but
 * only job_retry starts either again. Returns whether the job changed. */
bool job_withdraw(struct job *job, struct moment at, const char *actor, const char *reason);

/* Does the same for a job whose batch has been cancelled. */
bool job_skip(struct job *job, struct moment at, const char *actor);

/* Cancels a step, because one that it waits for has not succeeded. */
void job_skip_step(struct job *job, struct moment at, const char *actor);

#endif
