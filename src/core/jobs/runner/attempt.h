/* attempt.h - one try at a job outside the store.
 *
 * An attempt begins only once its lease is on disk, so after a crash the store knows of everything
 * that may have been sent. It outlives its transaction, so it must copy what it needs into its own
 * arena. */
#ifndef JOBS_RUNNER_ATTEMPT_H
#define JOBS_RUNNER_ATTEMPT_H

#include "core/jobs/runner/circuit.h"
#include "core/jobs/runner/report.h"

/* A destination of an attempt, as it was when that began. */
struct target {
    struct attempt *attempt;
    struct destination destination;
    int64_t epoch;
};

struct attempt {
    struct arena *arena;
    struct runner *runner;
    void *subject;           /* the handler's own */
    struct item_traits item; /* the handler may add to it */
    struct report report;    /* for the handler to read in `reported` */

    /* Ready for the handler to fill in and send, if the attempt is an HTTP request. */
    struct transfer transfer;

    /* The lane's own. */
    struct list targets;
    void (*begin)(struct attempt *attempt);
    struct verdict (*judge)(struct attempt *attempt);
    struct reports reports;
    struct op op;
};

/* In a handler's `start`. If the transaction commits, `begin` is called on the engine's thread; it
 * must not block, and must lead to one attempt_end. Otherwise the attempt is dropped. */
struct attempt *attempt_new(struct runner *runner, struct txn *txn, const struct job *job,
                            void (*begin)(struct attempt *attempt));

/* The same for each of `started`, with a copy of its payload, as a text, for its subject. */
void attempts_of_payloads(struct runner *runner, struct txn *txn, const struct list *started,
                          void (*begin)(struct attempt *attempt));

/* The attempt has passed this circuit, and its outcome will count for that destination's health.
 * attempt_new does it for the queue's own. */
void attempt_add_target(struct attempt *attempt, const struct circuit *circuit);

/* Sends attempt->transfer, then ends the attempt with what `judge` makes of it. */
void attempt_transfer(struct attempt *attempt, struct verdict (*judge)(struct attempt *attempt));

/* Any thread. Stores the verdict, then frees the attempt. */
void attempt_end(struct attempt *attempt, struct verdict verdict);

#endif
