/* op.h - an operation: one request to read or change the store, and its answer.
 *
 * The submitting thread owns the memory, and does not touch it from engine_submit until `done`.
 *
 * An operation may run more than once: after a rollback, and after each wait. So `run` resets any
 * results that it keeps in its input, does no I/O except SQL, refuses before it writes anything
 * but a record of that refusal, and leaves every other lasting effect to txn_on_end. */
#ifndef CORE_ENGINE_OP_H
#define CORE_ENGINE_OP_H

#include <stdatomic.h>

#include "base/buf.h"
#include "base/cast.h"
#include "base/error.h"
#include "base/list.h"

struct op;
struct txn;

/* The operations of a commit run in this order. A lease can thus take the jobs and the free slots
 * that its own commit brings, and a worker's report comes before the timer that would end its
 * lease. Batches come late, because they are locked after jobs and queues. */
enum op_stage {
    STAGE_CHANGE,
    STAGE_TIMERS,
    STAGE_LEASE,
    STAGE_BATCHES,
    STAGE_WATCH,
    STAGE_COUNT,
};

/* The most urgent work runs first, and is refused last under overload. */
enum urgency {
    URGENCY_NORMAL,
    URGENCY_BULK,  /* it has many records, and nobody is waiting */
    URGENCY_HIGH,  /* a customer is waiting */
    URGENCY_VITAL, /* it ends work or holds it back, so overload never refuses it */
    URGENCY_COUNT,
};

extern const char *const urgency_names[URGENCY_COUNT];

struct op_kind {
    enum op_stage stage;
    bool reads_only; /* runs on a reader, where no signal wakes it */

    /* One of its queries may take long, so it starts on a slow reader. Any other read moves there
     * once it has used up its time on a quick reader. */
    bool is_slow;

    /* Set one. `run_all` gets all of a group's operations of this kind, which share a context. */
    void (*run)(struct txn *txn, struct op *op);
    void (*run_all)(struct txn *txn, const struct list *ops);
};

/* These make the usual kinds, as for a table of routes. */
#define OP_WRITE(function) (&(const struct op_kind){ .run = (function) })
#define OP_READ(function) (&(const struct op_kind){ .run = (function), .reads_only = true })

/* A continuation says what an operation does next, once its transaction has committed. */
struct op_continuation {
    const struct op_kind *kind; /* NULL: it is done */
    uint64_t wait_key;
    int64_t delay_ms;
    bool has_stored;
};

struct op {
    /* The submitter sets these. */
    const struct op_kind *kind;
    void *context; /* the feature that it belongs to */
    void *input;
    const char *input_type; /* the tag of the input's struct, for INPUT_OF */
    enum urgency urgency;
    size_t weight;         /* about how many records it touches */
    uint64_t row_key;      /* if not 0, all with this key lock one row, and wait for it together */
    int64_t wait_until_ms; /* by the steady clock; 0 if it may not wait */
    bool retries_on_failure;                   /* when the store fails, it tries again later */
    bool retries_during_stop;                  /* it also does so for a while as the server stops */
    bool (*is_abandoned)(const struct op *op); /* may be NULL */
    void (*done)(struct op *op);               /* on an engine thread; may be NULL */
    void *owner;
    atomic_bool is_wait_ended; /* set by engine_end_wait */

    /* These are the answer. `reply` is in the submitter's arena. */
    struct err err;
    struct buf reply;
    bool has_created;

    /* Only the engine uses these. */
    struct op_continuation continuation;
    struct op *next;
    int64_t ready_at_ms;
    int64_t wake_at_ms;
    int64_t signal_seq_at_start; /* the backlog's signal_seq when this run began */
    int64_t contended_since_ms;  /* while not 0, it runs apart from other work */
    bool is_from_client;
    bool has_waited; /* for anything, a lock included */
    bool has_run;    /* a run of its present kind has committed */
    bool has_stored; /* in an earlier commit */
    bool is_woken;
};

/* OP_INPUT sets the input in the initializer of an operation, and INPUT_OF gives it back. */
#define OP_INPUT(tag, pointer) .input = (struct tag *){ pointer }, .input_type = #tag
#define INPUT_OF(tag, op) CAST(tag, (op)->input, (op)->input_type)

#endif
