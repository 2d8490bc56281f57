#include "core/jobs/runner/attempt.h"

static void leave_targets(const struct attempt *attempt)
{
    LIST_EACH (struct target, target, &attempt->targets)
        runner_count_in_flight(attempt->runner, &target->destination, -1);
}

static void begin_or_drop(void *subject, bool committed)
{
    struct attempt *attempt = subject;

    if (committed) {
        attempt->begin(attempt);
    } else {
        attempt->runner->jobs->attempts_in_flight--;
        leave_targets(attempt);
        arena_free(attempt->arena);
    }
}

struct attempt *attempt_new(struct runner *runner, struct txn *txn, const struct job *job,
                            void (*begin)(struct attempt *attempt))
{
    struct arena *arena = arena_new();
    struct attempt *attempt = arena_zalloc(arena, sizeof *attempt);

    attempt->arena = arena;
    attempt->runner = runner;
    attempt->begin = begin;
    attempt->item.id = job->id;
    attempt->item.priority = job->priority;
    attempt->item.is_first_attempt = job->attempt == 1 && (job->flags & JOB_FAILED_IN_OUTAGE) == 0;
    attempt->targets = list_in(arena);
    attempt_reset_transfer(attempt);
    attempt->report.job_id = job->id;
    attempt->report.token = job->token;

    if (runner->circuit != NULL)
        attempt_add_target(attempt, runner->circuit);
    runner->jobs->attempts_in_flight++;
    txn_on_end(txn, begin_or_drop, attempt);
    return attempt;
}

void attempts_of_payloads(struct runner *runner, struct txn *txn, const struct list *started,
                          void (*begin)(struct attempt *attempt))
{
    LIST_EACH (struct job, job, started) {
        struct attempt *attempt = attempt_new(runner, txn, job, begin);

        attempt->subject = (void *)arena_text(attempt->arena, job->payload);
    }
}

void attempt_add_target(struct attempt *attempt, const struct circuit *circuit)
{
    struct arena *arena = attempt->arena;

    if (circuit->destination->name == NULL || circuit->destination->breaker.failures == 0)
        return;

    struct target *target = arena_alloc(arena, sizeof *target);
    struct destination *copy = &target->destination;

    *target = (struct target){ attempt, *circuit->destination, circuit->health->epoch };
    copy->name = arena_strdup(arena, copy->name);
    copy->label = arena_strdup(arena, copy->label);
    copy->subject = arena_strdup(arena, copy->subject);
    list_append(&attempt->targets, target);
    runner_count_in_flight(attempt->runner, copy, 1);
}

void attempt_reset_transfer(struct attempt *attempt)
{
    attempt->transfer = (struct transfer){
        .headers = list_in(attempt->arena),
        .reply = buf_in(attempt->arena),
    };
}

static void on_transferred(struct transfer *transfer)
{
    struct attempt *attempt = transfer->owner;

    attempt->next(attempt);
}

void attempt_transfer_then(struct attempt *attempt, void (*next)(struct attempt *attempt))
{
    attempt->next = next;
    attempt->transfer.owner = attempt;
    attempt->transfer.done = on_transferred;
    outbound_start(attempt->runner->jobs->outbound, &attempt->transfer);
}

static void end_as_judged(struct attempt *attempt)
{
    attempt_end(attempt, attempt->judge(attempt));
}

void attempt_transfer(struct attempt *attempt, struct verdict (*judge)(struct attempt *attempt))
{
    attempt->judge = judge;
    attempt_transfer_then(attempt, end_as_judged);
}

static void free_attempt(struct op *op)
{
    struct attempt *attempt = op->owner;

    if (op->err.rc != RC_OK || !attempt->report.is_accepted) {
        log_line(
            LOG_WARN, "an attempt's result came too late to be stored id=%" PRId64 " verdict=%s",
            attempt->report.job_id, attempt->report.verb == REPORT_ACK ? "succeeded" : "failed");
    }
    arena_free(attempt->arena);
}

static void submit_report(struct attempt *attempt)
{
    struct runner *runner = attempt->runner;

    attempt->reports = (struct reports){
        .tenant = runner->tenant,
        .queue = runner->queue,
        .items = list_of(attempt->arena, &attempt->report),
    };
    attempt->op = (struct op){
        .kind = &report_kind,
        .context = runner->jobs,
        OP_INPUT(reports, &attempt->reports),
        .urgency = URGENCY_VITAL,
        .retries_on_failure = true,
        .retries_during_stop = true,
        .done = free_attempt,
        .owner = attempt,
    };
    leave_targets(attempt);
    engine_submit(runner->jobs->engine, &attempt->op);

    /* This lets the runner fill the freed slot in the same commit, and not in the next. */
    engine_wake(runner->jobs->engine, &runner->op);
    runner->jobs->attempts_in_flight--;
}

void attempt_end(struct attempt *attempt, struct verdict verdict)
{
    attempt->report.verb = verdict.class == CLASS_NONE ? REPORT_ACK : REPORT_FAIL;
    attempt->report.verdict = verdict;
    submit_report(attempt);
}

void attempt_snooze(struct attempt *attempt)
{
    attempt->report.verb = REPORT_SNOOZE;
    submit_report(attempt);
}
