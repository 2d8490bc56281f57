/* operations.h - the beanstalk commands that need the store, as operations of the engine.
 *
 * A session makes a command_op on the listener's thread, an engine thread runs it, and the session
 * then reads its results. The context of each operation is the struct jobs. */
#ifndef TRANSPORTS_BEANSTALK_OPERATIONS_OPERATIONS_H
#define TRANSPORTS_BEANSTALK_OPERATIONS_OPERATIONS_H

#include <glib.h>

#include "core/jobs/jobs.h"
#include "transports/beanstalk/protocol/command.h"

/* The action log and a job's history name this as the actor. */
#define BEANSTALK_ACTOR "beanstalk"

/* reservations.c keeps the jobs that one connection has reserved. One thread at a time. */

/* This many suit a plain array, and one commit can release them all. */
#define MOST_RESERVATIONS 10000

struct reservation {
    int64_t job_id;
    int64_t token;
    int64_t ends_at_ms; /* by the steady clock */
};

struct reservations {
    GArray *items; /* of struct reservation */
};

void reservations_init(struct reservations *reservations);
void reservations_fini(struct reservations *reservations);

static inline size_t reservations_count(const struct reservations *reservations)
{
    return reservations->items->len;
}

static inline struct reservation reservations_at(const struct reservations *reservations,
                                                 size_t index)
{
    return g_array_index(reservations->items, struct reservation, index);
}

/* Returns the token with which the job is reserved, or 0. */
int64_t reservations_token(const struct reservations *reservations, int64_t job_id);

/* Replaces any reservation of the same job. If the token is 0, it only removes that one. */
void reservations_set(struct reservations *reservations, struct reservation reservation);

/* Forgets the reservations that have ended. Returns when the next one ends, or UNLIMITED. */
int64_t reservations_next_end(struct reservations *reservations, int64_t now_ms);

/* job_meta.c keeps what only this protocol needs to know about a job. It is stored as one short
 * text in the job's row, so that other jobs pay nothing for it. Engine threads only. */

/* The number of reserves is not here, as it is the job's `attempt`. */
struct job_meta {
    int64_t ttr;   /* the time to run, in seconds */
    int64_t delay; /* of the put or of the latest release, in seconds */
    int64_t timeouts;
    int64_t releases;
    int64_t buries;
    int64_t kicks;
    int64_t holder; /* the db_own_process that reserved it; 0 if bida closed that connection */
};

/* A job that did not come by `put` has its queue's usual lease as its time to run. */
struct job_meta job_meta_of(const struct jobs *jobs, const struct job *job);

/* Call this after each change of the job's state, with the `meta` that was read before it. */
void job_meta_store(struct arena *arena, struct job *job, struct job_meta meta);

/* This is what the store knows about a tube. */
struct tube_counts {
    const char *tube;
    int64_t urgent;
    int64_t ready;
    int64_t reserved;
    int64_t delayed;
    int64_t buried;
    int64_t pause; /* these two in seconds */
    int64_t pause_left;
};

static inline bool tube_counts_is_empty(const struct tube_counts *counts)
{
    return counts->ready + counts->reserved + counts->delayed + counts->buried == 0;
}

struct command_op {
    struct op op; /* first, for command_op_of */
    struct arena *arena;
    struct command command;
    const char *tenant;
    const char *tube; /* the one that the command names, or else the one in use */

    /* While the engine has the operation, the session may change only `has_hung_up`. */
    const struct reservations *reservations;
    struct list watched;   /* the names of the tubes to reserve from */
    bool is_tube_known;    /* some connection uses or watches the tube */
    const char *job_name;  /* found in the body, or NULL */
    const char *peer_host; /* these two name the connection as a worker */
    const char *peer_name;
    bool is_json; /* the body is valid JSON */
    bool ends_near_deadline;
    bool was_cut_off; /* bida closed the connection, and not the worker */
    atomic_bool has_hung_up;

    /* These are the results, apart from the reply. */
    struct reservation reservation; /* for reservations_set, if it names a job */
    bool is_counted;                /* a put, a delete or a pause has succeeded in `tube` */
    bool was_stopped;               /* a reserve would have waited, but the server is stopping */
    struct list all_counts;         /* of struct tube_counts */
    int64_t timeouts;
};

static inline struct command_op *command_op_of(struct op *op)
{
    return (struct command_op *)op;
}

extern const struct op_kind put_kind;
extern const struct op_kind reserve_kind;
extern const struct op_kind change_kind;     /* changes the one job that the command names */
extern const struct op_kind disconnect_kind; /* ends the reservations of a closed connection */
extern const struct op_kind kick_kind;
extern const struct op_kind pause_kind;
extern const struct op_kind peek_kind;
extern const struct op_kind count_kind; /* fills `all_counts`; the session writes the reply */

/* The functions below are for engine threads only. */

/* The protocol sees a job if it is the tenant's, is in a user's queue and has not ended. */
bool command_op_sees(const struct command_op *cmd, const struct job *job);

/* Records that the command's connection has reserved a job, which has just been started or
 * extended. `meta` is as for job_meta_store. */
void command_op_note_reservation(struct command_op *cmd, struct txn *txn, struct job *job,
                                 struct job_meta meta);

/* A buried or delayed job can be kicked, unless it is in a batch, which has its own retry, or
 * a later job has its unique value. */
bool can_be_kicked(struct txn *txn, const struct job *job);
void kick_job(const struct jobs *jobs, struct txn *txn, struct job *job);

struct tube_counts tube_counts_read(struct txn *txn, const char *tenant, const char *tube);

#endif
