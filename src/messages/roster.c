#include "messages/roster.h"

#include "base/text.h"
#include "messages/health_store.h"

/* How soon to look again at a provider whose row another transaction has locked. */
#define LOCKED_WAIT_MS 5

/* One provider, as this turn sees it. */
struct seat {
    const struct provider *provider;
    struct health *health;
    bool is_locked;
    bool is_changed;
};

static bool has_rate(const struct seat *seat)
{
    return seat->provider->rate.interval_us > 0;
}

static bool may_probe(const struct roster *roster, const struct seat *seat)
{
    return seat->is_locked && health_may_probe(seat->health, roster->txn->now_ms);
}

struct roster roster_open(struct txn *txn, const struct list *providers)
{
    struct roster roster = { .txn = txn, .seats = list_in(txn->arena) };
    struct list healths = health_store_read(txn, providers);

    for (size_t i = 0; i < providers->count; i++) {
        struct seat *seat = arena_alloc(txn->arena, sizeof *seat);

        *seat = (struct seat){ .provider = providers->items[i], .health = healths.items[i] };

        /* Only a rate and a probe are shared out, so most turns lock nothing. */
        if (has_rate(seat) || health_may_probe(seat->health, txn->now_ms)) {
            struct health *locked = health_store_try_lock(txn, seat->provider);

            seat->is_locked = locked != NULL;
            if (locked != NULL)
                seat->health = locked;
        }
        list_append(&roster.seats, seat);
    }
    return roster;
}

/* After a fault of the provider's the next one has its turn. A number that has hit a vendor's cap
 * stays with that vendor, as going round the cap is what the cap is there to stop. */
static size_t first_place(const struct roster *roster, const struct job *job)
{
    const struct job *before = job->original;
    bool moves_on = before->error_class == CLASS_TRANSIENT || before->error_class == CLASS_UNKNOWN;

    if (before->ended_by == ENDED_BY_PERSON ||
        (!moves_on && before->error_class != CLASS_RATE_LIMITED))
        return 0;

    for (size_t i = 0; i < roster->seats.count; i++) {
        const struct seat *seat = roster->seats.items[i];

        if (text_is(before->provider, seat->provider->name))
            return moves_on ? i + 1 : i;
    }
    return 0;
}

/* The providers that can carry one message, and the first of each sort in its order of trying. */
struct candidates {
    size_t count;
    int64_t up_count;
    struct seat *up;
    struct seat *probe; /* only if it comes before `up` */
    struct seat *resting;
    int64_t next_probe_at;
};

static struct candidates survey(const struct roster *roster, const struct message *message,
                                const struct template *template)
{
    struct candidates able = { .next_probe_at = roster->txn->now_ms + UNLIMITED };
    size_t count = roster->seats.count;
    size_t first = first_place(roster, message->job);

    for (size_t i = 0; i < count; i++) {
        struct seat *seat = roster->seats.items[(first + i) % count];
        enum provider_state state = seat->health->state;

        if (!provider_can_carry(roster->txn->arena, seat->provider, message, template))
            continue;
        able.count++;
        if (state == PROVIDER_UP && able.up_count++ == 0)
            able.up = seat;
        if (able.up == NULL && able.probe == NULL && may_probe(roster, seat))
            able.probe = seat;
        if (state == PROVIDER_RESTING && able.resting == NULL)
            able.resting = seat;
        able.next_probe_at = min_i64(able.next_probe_at, seat->health->probe_at);
    }
    return able;
}

/* Someone is waiting for a code; and a message that is held when its outcome is unknown would be
 * stranded by a provider that still gives no answer. */
static bool is_risky_probe(const struct seat *probed, const struct message *message)
{
    return message->kind == KIND_CODE || (probed->health->error_class == CLASS_UNKNOWN &&
                                          (message->job->flags & JOB_HOLDS_UNKNOWN) != 0);
}

/* NULL if each is paused or throttled. */
static struct seat *pick(const struct candidates *able, const struct message *message)
{
    if (able->probe != NULL && (able->up == NULL || !is_risky_probe(able->probe, message)))
        return able->probe;
    return able->up != NULL ? able->up : able->resting;
}

/* Spends one start of its rate, or returns how long until there is one. */
static int64_t charge_rate(struct seat *seat, int64_t now_ms)
{
    struct rate rate = seat->provider->rate;
    struct health *health = seat->health;

    if (!seat->is_locked)
        return LOCKED_WAIT_MS;

    bool is_allowed = rate_allowance(rate, health->rate_clock_us, now_ms) > 0;
    int64_t clock_us = rate_spend(rate, health->rate_clock_us, now_ms, is_allowed ? 1 : 0);

    seat->is_changed = seat->is_changed || clock_us != health->rate_clock_us;
    health->rate_clock_us = clock_us;
    return is_allowed ? 0 : max_i64(1, rate_wait_ms(rate, clock_us, now_ms));
}

struct choice roster_choose(struct roster *roster, const struct message *message,
                            const struct template *template)
{
    int64_t now_ms = roster->txn->now_ms;
    struct candidates able = survey(roster, message, template);
    struct seat *chosen = pick(&able, message);

    if (able.count == 0)
        return (struct choice){ .kind = CHOICE_NOBODY };
    if (chosen == NULL) {
        bool is_all_shut = able.count == roster->seats.count;

        return (struct choice){
            .kind = is_all_shut ? CHOICE_KEEP_PLACE : CHOICE_STEP_ASIDE,
            .wait_ms = max_i64(LOCKED_WAIT_MS, able.next_probe_at - now_ms),
        };
    }

    int64_t barred_ms = has_rate(chosen) ? charge_rate(chosen, now_ms) : 0;

    if (barred_ms > 0)
        return (struct choice){ .kind = CHOICE_KEEP_PLACE, .wait_ms = barred_ms };
    if (chosen == able.probe) {
        health_start_probe(chosen->health, now_ms);
        chosen->is_changed = true;
    }

    int64_t way_count = able.up_count + (chosen == able.up ? 0 : 1);

    return (struct choice){
        .kind = CHOICE_SEND,
        .provider = chosen->provider,
        .epoch = chosen->health->epoch,
        .has_fallback = message->job->attempt < way_count,
        .fallbacks = min_i64(message->job->attempt, way_count) - 1,
        .is_probing_pause = chosen->health->state == PROVIDER_PAUSED,
    };
}

void roster_close(struct roster *roster)
{
    LIST_EACH (struct seat, seat, &roster->seats) {
        if (seat->is_changed)
            health_store_write(roster->txn, seat->health);
    }
}
