/* op.h - an operation: one request to read or change the store, and its answer.
 *
 * The submitter owns an operation's memory, and leaves it alone from engine_submit until `done`.
 *
 * An operation may run more than once: after a rollback, and after each wait. So `run` sets anew
 * any results that it keeps in its input, does no I/O but SQL, refuses before it writes, and leaves
 * anything else that lasts to txn_on_end. */
#ifndef ENGINE_OP_H
#define ENGINE_OP_H

#include <stdatomic.h>

#include "base/buf.h"
#include "base/cast.h"
#include "base/error.h"
#include "base/list.h"

struct op;
struct txn;

/* The order of work in a commit. It lets a lease take the jobs and the free slots that its own
 * commit brings, and lets a worker's report beat the timer that would end its lease. Batches
 * come late, as they are locked after jobs and queues. */
enum op_stage {
    STAGE_CHANGE,
    STAGE_TIMERS,
    STAGE_LEASE,
    STAGE_BATCHES,
    STAGE_WATCH,
    STAGE_COUNT,
};

/* What goes first when work has to wait, and what is refused last (overload.h). */
enum urgency {
    URGENCY_NORMAL,
    URGENCY_BULK,  /* many records, and nobody watching */
    URGENCY_HIGH,  /* a customer is waiting */
    URGENCY_VITAL, /* it ends work or holds it back, so overload never refuses it */
    URGENCY_COUNT,
};

extern const char *const urgency_names[URGENCY_COUNT];

struct op_kind {
    enum op_stage stage;
    bool reads_only; /* runs on a reader, where no signal wakes it */

    /* One of its queries may take long, so it starts on a slow reader. Any other read is moved
     * there once it has used up its time on a quick one. */
    bool is_slow;

    /* One of these. A hot kind takes all its waiting operations at once, which share a context. */
    void (*run)(struct txn *txn, struct op *op);
    void (*run_all)(struct txn *txn, const struct list *ops);
};

/* The usual kinds, for a table of routes. */
#define OP_WRITE(function) (&(const struct op_kind){ .run = (function) })
#define OP_READ(function) (&(const struct op_kind){ .run = (function), .reads_only = true })

/* What becomes of an operation once its transaction has committed. */
struct op_continuation {
    const struct op_kind *kind; /* NULL: it is done */
    uint64_t wait_key;
    int64_t delay_ms;
    bool has_stored;
};

struct op {
    /* From the submitter. */
    const struct op_kind *kind;
    void *context; /* the feature that it belongs to */
    void *input;
    const char *input_type; /* its struct's tag, for INPUT_OF */
    enum urgency urgency;
    size_t weight;         /* about how many records it touches */
    int64_t wait_until_ms; /* by the steady clock; 0 if it may not wait */
    bool is_persistent;    /* when the store fails, try again later instead of giving up */
    bool outlasts_a_stop;  /* and go on trying for a while, even if the server is stopping */
    bool (*is_abandoned)(const struct op *op); /* may be NULL */
    void (*done)(struct op *op);               /* on an engine thread; may be NULL */
    void *owner;
    atomic_bool is_given_up; /* engine_end_wait */

    /* The answer. `reply` is in the submitter's arena. */
    struct err err;
    struct buf reply;
    bool has_created;

    /* The engine's own. */
    struct op_continuation continuation;
    struct op *next;
    int64_t ready_at_ms;
    int64_t wake_at_ms;
    int64_t wakeups_at_start;   /* the backlog's count of rings when this run began */
    int64_t contended_since_ms; /* while not 0, it runs alone and waits for no lock */
    bool has_waited;
    bool has_stored; /* in an earlier commit */
    bool is_nudged;
};

/* The first is for the initializer of an operation, and the second gives that input back. */
#define OP_INPUT(tag, pointer) .input = (struct tag *){ pointer }, .input_type = #tag
#define INPUT_OF(tag, op) CAST(tag, (op)->input, (op)->input_type)

#endif
