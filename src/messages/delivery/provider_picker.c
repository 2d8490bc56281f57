#include "messages/delivery/delivery.h"

#include "base/text/text.h"
#include "core/jobs/health_store.h"

static struct list destinations_of(struct arena *arena, const struct list *providers)
{
    struct list destinations = list_in(arena);

    LIST_EACH (struct provider, provider, providers)
        list_append(&destinations, &provider->destination);
    return destinations;
}

struct list providers_read_health(struct txn *txn, const struct list *providers)
{
    struct list destinations = destinations_of(txn->arena, providers);

    return health_store_read(txn, &destinations);
}

struct provider_picker provider_picker_open(struct runner *runner, struct txn *txn,
                                            const struct list *providers)
{
    struct list destinations = destinations_of(txn->arena, providers);

    return (struct provider_picker){ *providers, circuits_open(runner, txn, &destinations) };
}

/* After a provider's fault, the next provider is tried first. A number that has hit a vendor's cap
 * stays with that vendor, because going round the cap would defeat it. A provider whose account is
 * refused is skipped anyway, so the order then starts from the top. */
static size_t first_position(const struct provider_picker *picker, const struct job *job)
{
    const struct job *before = job->original;
    enum error_class class = before->error_class;

    if (before->ended_by == ENDED_BY_PERSON || class == CLASS_NONE || class == CLASS_AUTH ||
        class == CLASS_BALANCE)
        return 0;

    for (size_t i = 0; i < picker->providers.count; i++) {
        const struct provider *provider = picker->providers.items[i];

        if (text_is(before->provider, provider->name))
            return class == CLASS_RATE_LIMITED ? i : i + 1;
    }
    return 0;
}

/* A candidate is a provider that can send the message. */
struct candidate {
    const struct provider *provider;
    struct circuit *circuit;
    size_t position; /* This is its index in the order of the settings. */
};

/* Returns the candidates in the order in which the message tries them. */
static struct list find_candidates(const struct provider_picker *picker,
                                   const struct message *message, const struct template *template)
{
    struct arena *arena = picker->circuits.arena;
    struct list candidates = list_in(arena);
    size_t count = picker->providers.count;
    size_t first = first_position(picker, message->job);

    for (size_t i = 0; i < count; i++) {
        size_t position = (first + i) % count;
        const struct provider *provider = picker->providers.items[position];

        if (!provider_can_send(arena, provider, message, template))
            continue;

        struct candidate *candidate = arena_alloc(arena, sizeof *candidate);

        *candidate = (struct candidate){ provider, picker->circuits.items[position], position };
        list_append(&candidates, candidate);
    }
    return candidates;
}

/* Returns the first that is up and is at `from_position` or later in the settings, or NULL. */
static const struct candidate *first_up(const struct list *candidates, size_t from_position)
{
    LIST_EACH (struct candidate, candidate, candidates) {
        if (candidate->circuit->health->state == HEALTH_UP && candidate->position >= from_position)
            return candidate;
    }
    return NULL;
}

/* A code is a bad probe, because someone is waiting for it. So is a message that is held on an
 * unknown outcome, if the provider may still give no answer. */
static bool is_risky_probe(const struct circuit *probed, const struct message *message)
{
    return message->kind == KIND_CODE || (probed->health->error_class == CLASS_UNKNOWN &&
                                          (message->job->flags & JOB_IS_AT_MOST_ONCE) != 0);
}

/* Returns NULL if no candidate is up and none takes a probe. */
static const struct candidate *pick(const struct list *candidates, const struct message *message)
{
    const struct candidate *up = first_up(candidates, 0);

    LIST_EACH (struct candidate, candidate, candidates) {
        if (candidate == up)
            break;
        if (circuit_may_probe(candidate->circuit, message->job) &&
            (up == NULL || !is_risky_probe(candidate->circuit, message)))
            return candidate;
    }
    return up;
}

/* The message waits for whichever provider comes back first. That is an outage only if all of them
 * are down, and only then does the message's `within` run out. */
static struct wait_reason wait_for_any(const struct list *candidates)
{
    struct wait_reason all = { .wait_ms = UNLIMITED, .is_outage = true };

    LIST_EACH (struct candidate, candidate, candidates) {
        struct wait_reason one = circuit_while_down(candidate->circuit);

        all.wait_ms = min_i64(all.wait_ms, one.wait_ms);
        all.is_outage = all.is_outage && one.is_outage;
        all.wants_sample = all.wants_sample || one.wants_sample;
        if (all.health == NULL || one.health->changed_at > all.health->changed_at)
            all.health = one.health;
    }
    return all;
}

/* Messages that try the same providers in the same order share a waitlist. */
static const char *waitlist_key(const struct list *candidates)
{
    struct buf key = buf_in(candidates->arena);

    LIST_EACH (struct candidate, candidate, candidates)
        buf_printf(&key, "%s ", candidate->provider->name);
    return buf_text(&key);
}

struct provider_choice provider_picker_choose(const struct provider_picker *picker,
                                              const struct message *message,
                                              const struct template *template)
{
    struct list candidates = find_candidates(picker, message, template);

    if (candidates.count == 0)
        return (struct provider_choice){ 0 };

    const struct candidate *chosen = pick(&candidates, message);
    const struct candidate *named = chosen != NULL ? chosen : list_first(candidates);
    struct provider_choice choice = {
        .provider = named->provider,
        .circuit = named->circuit,
        .has_fallback = first_up(&candidates, named->position + 1) != NULL,
        .is_blocked = true,
    };

    if (chosen == NULL)
        choice.block = wait_for_any(&candidates);
    else
        choice.is_blocked = !circuit_admits(chosen->circuit, message->job, &choice.block);

    if (choice.is_blocked) {
        choice.block.key = waitlist_key(&candidates);
        choice.block.blocks_queue = picker->providers.count == 1;
    }
    return choice;
}
