/* batch.h - a batch, and how its state follows from its counts. Any thread may call it.
 *
 *   open --seal--> running --+--> succeeded
 *     |             |  ^     +--> failed -----+
 *     |             |  +------ retry ---------+
 *     +-------------+-----------> cancelled --+
 *
 * A round ends once nothing is pending. A cancelled batch can still have items that are running. */
#ifndef BATCHES_BATCH_H
#define BATCHES_BATCH_H

#include "core/jobs/rules/job.h"

#define BATCH_MAX_ITEMS 1000000
#define BATCH_MAX_NAME 255
#define BATCH_MAX_PAYLOAD MIB

/* This is `cancelled_by` when a member's failure cancelled the batch. */
#define BY_FAILURE "failure"

/* The numbers of these three enums are stored. */
enum batch_state {
    BATCH_ANY_STATE,
    BATCH_OPEN,
    BATCH_RUNNING,
    BATCH_SUCCEEDED,
    BATCH_FAILED,
    BATCH_CANCELLED,
    BATCH_STATE_COUNT,
};

enum batch_content {
    BATCH_IS_EMPTY,
    BATCH_OF_JOBS,
    BATCH_OF_MESSAGES,
    BATCH_OF_BOTH = BATCH_OF_JOBS | BATCH_OF_MESSAGES,
    BATCH_CONTENT_COUNT,
};

enum walk_kind {
    WALK_NONE,
    WALK_CANCEL,
    WALK_RETRY,
    WALK_UNPAUSE,
    WALK_KIND_COUNT,
};

/* Callbacks are made in this order. */
enum callback_event {
    ON_CATCH,
    ON_THEN,
    ON_FINALLY,
    CALLBACK_COUNT,
};

extern const char *const batch_state_names[BATCH_STATE_COUNT];
extern const char *const member_status_names[MEMBER_STATUS_COUNT];
extern const char *const callback_names[CALLBACK_COUNT];

/* A batch's counts, or a change to them. */
struct batch_counts {
    int64_t of[MEMBER_STATUS_COUNT]; /* a member that is pruned stays counted */
    int64_t retryable[CLASS_COUNT];  /* what a retry would take, by class */
    int64_t stored;                  /* members that have not been pruned */
    int64_t kept;                    /* those of them that are pruned only with the batch */
    int64_t held;                    /* these two are pending, and wait for a person */
    int64_t unknown;
    int64_t suppressed; /* skipped, but the batch can still succeed */
};

/* Which members a retry takes, and for when. */
struct retry_scope {
    enum error_class class; /* CLASS_NONE takes all */
    const char *error;      /* a cause; NULL takes all */
    int64_t run_at;         /* 0: at once, but not before a member's own time */
};

/* A cancellation, a retry or the end of a pause that is being applied to the members
 * (member_walk.c). */
struct member_walk {
    enum walk_kind kind;
    const char *actor;
    int64_t started_at;
    struct retry_scope scope;
    enum member_status status; /* with after_id, how far it has come */
    int64_t after_id;
    bool is_new; /* not stored */
};

struct batch {
    int64_t id;
    const char *tenant;
    const char *name;
    const char *idempotency_key;
    const char *queue; /* where its jobs go, unless a request names another; may be NULL */
    enum batch_content content;
    bool allows_failures;
    bool has_failure_option; /* if false, its first members decide allows_failures */
    bool is_sealed;
    bool is_paused; /* Its members do not start. Only a campaign pauses its batch. */
    int64_t step_count;
    int64_t link_count;

    enum batch_state state;
    struct batch_counts counts;
    int64_t round;
    bool has_failure; /* in this round */
    bool has_caught;
    const char *cancelled_by;
    struct member_walk walk;

    int64_t created_at;
    int64_t finished_at; /* when the round ended */
    const char *actions; /* history.h */

    /* Only store.c uses these. */
    const struct batch *original;
    const char *retryable;
    int64_t prunable_since; /* finished_at, once only kept members are stored */
};

/* Returns how a member counts, from the present state of its job. */
enum member_status member_status_of(const struct job *job);

/* Whether it is a message that is held or unknown, according to its stored status. */
bool member_is_stuck(const struct job *job);

/* Whether it is a message to a suppressed recipient, according to its stored status. */
bool member_is_suppressed(const struct job *job);

/* Whether it is a message that a retry leaves alone, as an earlier attempt's outcome is unknown. */
bool member_may_have_arrived(struct arena *arena, const struct job *job,
                             const struct retry_scope *scope);

/* Whether a retry with this scope takes the member. */
bool member_is_in_scope(struct arena *arena, const struct job *job,
                        const struct retry_scope *scope);

/* Adds the member to the counts `times` times, according to its stored status. */
void batch_counts_add_member(struct batch_counts *counts, const struct job *job, int64_t times);

void batch_counts_add(struct batch_counts *counts, const struct batch_counts *change);
int64_t batch_total(const struct batch *batch);

/* Returns how many members a retry of one class would take; CLASS_NONE stands for all classes. */
int64_t batch_retryable(const struct batch *batch, enum error_class class);

/* Who does something to a batch, and why. */
struct batch_command {
    const char *actor;
    const char *reason; /* may be NULL */
    struct retry_scope scope;
    int64_t count; /* of the items that it concerns */
};

/* The batch must not be cancelled already, and its round must not have ended. */
void batch_cancel(struct batch *batch, struct moment at, struct batch_command command);

/* Ends a pause. No retry or cancellation may be under way. */
void batch_unpause(struct batch *batch, struct moment at);

void batch_note_failure(struct batch *batch, struct moment at, int64_t member_id, bool is_fatal);

/* Opens the next round of a batch that has ended, because it has got new members. */
void batch_resume(struct batch *batch);

/* Opens the next round for a person. batch_retry also starts a walk to retry the failed and skipped
 * members. */
void batch_open_round(struct batch *batch, struct moment at, struct batch_command command);
void batch_retry(struct batch *batch, struct moment at, struct batch_command command);

/* Sets the state that the other members imply. Returns a bit for each callback that is now due. No
 * callback is due twice in a round. */
unsigned batch_advance(struct batch *batch, int64_t now_ms);

#endif
