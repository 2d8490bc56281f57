#include "core/jobs/runner/circuit.h"

#include "core/jobs/health_store.h"

/* How soon to try again when another transaction has locked the destination's row. */
#define LOCKED_WAIT_MS 5

/* Nodes need to agree only on rates and probes, so most steps lock nothing. */
static void lock_if_needed(struct circuit *circuit)
{
    bool is_probe_due = circuit->health->state != HEALTH_UP &&
                        health_next_probe_at(circuit->health) <= circuit->txn->now_ms;

    if (!rate_is_limited(circuit->destination->rate) && !is_probe_due)
        return;

    struct health *locked = health_store_try_lock(circuit->txn, circuit->destination);

    circuit->is_locked = locked != NULL;
    if (locked != NULL)
        circuit->health = locked;
}

struct list circuits_open(struct runner *runner, struct txn *txn, const struct list *destinations)
{
    struct list healths = health_store_read(txn, destinations);
    struct list circuits = list_in(txn->arena);

    for (size_t i = 0; i < destinations->count; i++) {
        struct circuit *circuit = arena_alloc(txn->arena, sizeof *circuit);

        *circuit = (struct circuit){
            .destination = destinations->items[i],
            .txn = txn,
            .health = healths.items[i],
            .in_flight = runner_in_flight(runner, destinations->items[i]),
            .urgent_priority =
                runner->queue->urgent_slots > 0 ? runner->queue->urgent_priority : -1,
        };
        lock_if_needed(circuit);
        list_append(&circuits, circuit);
    }
    return circuits;
}

void circuits_close(const struct list *circuits)
{
    LIST_EACH (struct circuit, circuit, circuits) {
        if (circuit->is_changed)
            health_store_write(circuit->txn, circuit->health);
    }
}

static enum probe probe_for(const struct circuit *circuit, const struct job *job)
{
    /* Jobs at the front of a waitlist use the regular probes. They are also the most likely to
     * resemble the jobs that failed. */
    bool is_untried = job_is_untried(job->original) && (job->waitlist_id == 0 || job->is_sample);
    enum probe probe =
        health_probe_for(circuit->health, job->priority, is_untried, circuit->txn->now_ms);

    return circuit->is_locked || probe == PROBE_URGENT ? probe : PROBE_NONE;
}

bool circuit_may_probe(const struct circuit *circuit, const struct job *job)
{
    return circuit->health->state != HEALTH_UP && probe_for(circuit, job) != PROBE_NONE;
}

struct wait_reason circuit_while_down(const struct circuit *circuit)
{
    const struct health *health = circuit->health;
    int64_t now_ms = circuit->txn->now_ms;
    bool is_sample_due = health->is_presumed && health->untried_probe_at <= now_ms;
    int64_t next_at = is_sample_due ? health->probe_at : health_next_probe_at(health);

    return (struct wait_reason){
        .wait_ms = max_i64(LOCKED_WAIT_MS, next_at - now_ms),
        .is_outage = health->state == HEALTH_RESTING || health->is_presumed,
        .health = health,
        .wants_sample = is_sample_due && circuit->is_locked,
        .is_idle = circuit->destination->is_minor && circuit->in_flight == 0,
    };
}

/* Returns how long it is until the rate allows a start, or 0 if it does now. */
static int64_t rate_delay_ms(struct circuit *circuit)
{
    struct rate rate = circuit->destination->rate;
    struct health *health = circuit->health;
    int64_t now_ms = circuit->txn->now_ms;

    if (!rate_is_limited(circuit->destination->rate))
        return 0;
    if (!circuit->is_locked)
        return LOCKED_WAIT_MS;
    if (rate_allowance(rate, health->rate_clock_us, now_ms) > 0)
        return 0;

    /* Spending no starts still corrects a clock that is too far ahead. */
    int64_t clock_us = rate_spend(rate, health->rate_clock_us, now_ms, 0);

    circuit->is_changed = circuit->is_changed || clock_us != health->rate_clock_us;
    health->rate_clock_us = clock_us;
    return max_i64(1, rate_wait_ms(rate, clock_us, now_ms));
}

/* Does the same for a free slot. The end of any attempt also wakes the runner. */
static int64_t slot_delay_ms(const struct circuit *circuit, const struct job *job)
{
    const struct destination *destination = circuit->destination;
    int64_t window = health_window(circuit->health, &destination->breaker, circuit->txn->now_ms);
    int64_t limit = destination->max_in_flight > 0 ? destination->max_in_flight : UNLIMITED;

    /* Urgent jobs get twice the limit, so they have slots that nothing else can fill. */
    int64_t factor = job->priority <= circuit->urgent_priority ? 2 : 1;

    if (circuit->in_flight >= factor * limit)
        return UNLIMITED;
    if (circuit->health->state == HEALTH_UP && circuit->in_flight >= factor * window)
        return health_window_step_ms(&destination->breaker);
    return 0;
}

bool circuit_admits(struct circuit *circuit, const struct job *job, struct wait_reason *reason)
{
    if (circuit->health->state != HEALTH_UP && !circuit_may_probe(circuit, job)) {
        *reason = circuit_while_down(circuit);
        return false;
    }
    *reason = (struct wait_reason){ .wait_ms = max_i64(rate_delay_ms(circuit),
                                                       slot_delay_ms(circuit, job)) };
    return reason->wait_ms == 0;
}

void circuit_pass(struct circuit *circuit, const struct job *job)
{
    struct health *health = circuit->health;
    int64_t now_ms = circuit->txn->now_ms;

    if (health->state != HEALTH_UP && circuit->is_locked) {
        health_start_probe(health, probe_for(circuit, job), now_ms);
        circuit->is_changed = true;
    }
    if (rate_is_limited(circuit->destination->rate)) {
        health->rate_clock_us =
            rate_spend(circuit->destination->rate, health->rate_clock_us, now_ms, 1);
        circuit->is_changed = true;
    }
    circuit->in_flight++;
}
