/* attempt.h - one try at a job outside the store. It is for engine threads, except that any thread
 * may send the transfer and end the attempt.
 *
 * An attempt begins only once its lease is on disk, so after a crash the store knows of everything
 * that may have been sent. It outlives its transaction, so it copies what it needs into its
 * arena. */
#ifndef CORE_JOBS_RUNNER_ATTEMPT_H
#define CORE_JOBS_RUNNER_ATTEMPT_H

#include "core/jobs/runner/circuit.h"
#include "core/jobs/runner/report.h"

/* A destination of an attempt, as it was when the attempt began. */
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

    /* The handler fills this in and sends it, if the attempt is an HTTP request. */
    struct transfer transfer;

    /* The rest are private to runner/. */
    struct list targets;
    void (*begin)(struct attempt *attempt);
    void (*next)(struct attempt *attempt);
    struct verdict (*judge)(struct attempt *attempt);
    struct reports reports;
    struct op op;
};

/* Call it in a handler's `start`. If the transaction commits, `begin` is called on the engine's
 * thread; it must not block, and must lead to one attempt_end. Otherwise the attempt is dropped. */
struct attempt *attempt_new(struct runner *runner, struct txn *txn, const struct job *job,
                            void (*begin)(struct attempt *attempt));

/* Does the same for each of `started`. An attempt's subject is a copy of the payload, as a text. */
void attempts_of_payloads(struct runner *runner, struct txn *txn, const struct list *started,
                          void (*begin)(struct attempt *attempt));

/* Makes the attempt's outcome count for the health of this circuit's destination. attempt_new does
 * this for the queue's own destination. */
void attempt_add_target(struct attempt *attempt, const struct circuit *circuit);

/* Sends attempt->transfer, then ends the attempt with what `judge` makes of it. */
void attempt_transfer(struct attempt *attempt, struct verdict (*judge)(struct attempt *attempt));

/* Sends attempt->transfer, then calls `next`, which must not block and must lead to the end. */
void attempt_transfer_then(struct attempt *attempt, void (*next)(struct attempt *attempt));

/* Clears attempt->transfer, so that it can be filled in and sent again. */
void attempt_reset_transfer(struct attempt *attempt);

/* Stores the verdict, then frees the attempt. */
void attempt_end(struct attempt *attempt, struct verdict verdict);

/* Ends an attempt that has done nothing. The job is due again at once, with no record of it. */
void attempt_snooze(struct attempt *attempt);

#endif
