/* command_op.h - a command that needs the store, as an operation. Its context is the struct jobs.
 *
 * A session makes it, an engine thread runs it, and the session then takes in its results. */
#ifndef BEANSTALK_OPERATIONS_COMMAND_OP_H
#define BEANSTALK_OPERATIONS_COMMAND_OP_H

#include <stdatomic.h>

#include "core/jobs/jobs.h"
#include "core/jobs/store/queue_store.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/operations/reservations.h"
#include "transports/beanstalk/protocol/command.h"

/* Who the log of actions and a job's history say has done it. */
#define BEANSTALK_ACTOR "beanstalk"

/* What the store has of a tube. */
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

struct command_op {
    struct op op; /* first, for command_op_of */
    struct arena *arena;
    struct command command;
    const char *tenant;
    const char *tube; /* that the command names, or else the one in use */

    /* The session leaves these alone while the order is out. */
    const struct reservations *reservations;
    struct list watched; /* names, to reserve from */
    bool is_tube_known;  /* to some connection */
    bool is_json;        /* the body */
    bool ends_near_deadline;
    bool was_cut_off;        /* a hang-up is bida's doing, and not the worker's */
    atomic_bool has_hung_up; /* the one that it may set */

    /* Results, beside the reply. */
    struct reservation reservation; /* for reservations_set, if it has a job */
    bool is_counted;  /* for a put, a delete or a pause, which are counted for `tube` */
    bool was_stopped; /* a reserve would have waited, but the server is stopping */
    struct list all_counts;
    int64_t timeouts;
};

static inline struct command_op *command_op_of(struct op *op)
{
    return (struct command_op *)op;
}

static inline bool tube_counts_is_empty(const struct tube_counts *counts)
{
    return counts->ready + counts->reserved + counts->delayed + counts->buried == 0;
}

/* The rest is for engine threads. */

extern const struct op_kind put_kind;
extern const struct op_kind reserve_kind;
extern const struct op_kind change_kind;     /* of the one job that the command names */
extern const struct op_kind disconnect_kind; /* releases `holds`, or leaves them to be adopted */
extern const struct op_kind kick_kind;
extern const struct op_kind pause_kind;
extern const struct op_kind peek_kind;  /* at one job */
extern const struct op_kind count_kind; /* gives `stocks`, and leaves the reply to the session */

/* Whether the protocol can see the job: it is the tenant's, in a user's queue, and not over. */
bool command_op_sees(const struct command_op *cmd, const struct job *job);

/* Notes that a job which has just been started or extended is held by the order's connection.
 * `ticket` is as for job_meta_keep. */
void command_op_note_reservation(struct command_op *cmd, struct txn *txn, struct job *job,
                                 struct job_meta meta);

/* Whether the job is buried or delayed, and so can be kicked. A batch's own retry is in charge of
 * its members. */
bool can_be_kicked(const struct job *job);
void kick_job(const struct jobs *jobs, struct txn *txn, struct job *job);

struct tube_counts tube_counts_read(struct txn *txn, const char *tenant, const char *tube);

#endif
