#include "messages/delivery/delivery.h"

#include "base/crypto.h"
#include "base/hash.h"
#include "core/engine/secrets.h"
#include "db/table.h"
#include "messages/channels/recipient.h"

#define ROOT_NAME "webhook receivers"

/* These are indexes into the destinations, and later into their circuits. */
struct receiver {
    size_t host;
    size_t url;
};

struct destination_set {
    struct list destinations;
    struct map indexes; /* It gives the index in `destinations` for each name. */
};

/* The name is a digest, as a URL may hold a secret or name a person. */
static const char *name_of(struct arena *arena, const char *tenant, const char *address)
{
    const char *parts = arena_printf(arena, "%s %s", tenant, address);

    return arena_printf(arena, TEMPORARY_DESTINATION "%s",
                        crypto_sha256_hex(arena, slice_of(parts)));
}

/* Adds the destination unless the set has it, and returns its index. */
static size_t add_destination(struct destination_set *set, struct destination destination)
{
    struct arena *arena = set->destinations.arena;
    size_t *index = map_get(&set->indexes, slice_of(destination.name));

    if (index == NULL) {
        struct destination *kept = arena_alloc(arena, sizeof *kept);

        *kept = destination;
        index = arena_alloc(arena, sizeof *index);
        *index = set->destinations.count;
        map_put(&set->indexes, slice_of(kept->name), index);
        list_append(&set->destinations, kept);
    }
    return *index;
}

/* `common` has what all receivers have in common, and the concurrency limit of a host. */
static struct receiver *add_receiver(struct destination_set *set, struct destination common,
                                     const char *recipient)
{
    struct arena *arena = set->destinations.arena;
    struct receiver *receiver = arena_alloc(arena, sizeof *receiver);
    struct url url;

    REQUIRE(outbound_parse_url(arena, recipient, &url));
    common.label = recipient_shown(arena, recipient, true);
    common.subject = common.label;

    const char *host = arena_printf(arena, "%s:%s", url.host, url.port);

    common.name = name_of(arena, common.tenant, host);
    common.scope = COUNTS_EACH_PATH_ONCE;
    receiver->host = add_destination(set, common);

    /* The URL's query is left out, as it often differs for each message. */
    common.name = name_of(arena, common.tenant, arena_printf(arena, "%s%s", host, url.path));
    common.scope = COUNTS_ALL_BUT_UNREACHABLE;
    common.max_in_flight = (common.max_in_flight + 1) / 2;
    receiver->url = add_destination(set, common);
    return receiver;
}

struct receivers receivers_open(struct runner *runner, struct txn *txn, const struct list *messages,
                                const struct breaker *breaker, int64_t host_limit)
{
    struct receivers receivers = { .runner = runner, .by_recipient = map_in(txn->arena) };
    struct destination_set set = { list_in(txn->arena), map_in(txn->arena) };
    const struct destination common = {
        .breaker = *breaker,
        .max_in_flight = host_limit,
        .kind = "receiver",
        .tenant = runner->tenant,
        .is_minor = true,
    };

    LIST_EACH (struct message, message, messages) {
        struct slice recipient = slice_of(message->recipient);

        if (map_get(&receivers.by_recipient, recipient) == NULL)
            map_put(&receivers.by_recipient, recipient,
                    add_receiver(&set, common, message->recipient));
    }
    receivers.circuits = circuits_open(runner, txn, &set.destinations);
    return receivers;
}

void receivers_check(const struct receivers *receivers, const struct message *message,
                     struct provider_choice *choice)
{
    const struct receiver *receiver =
        map_get(&receivers->by_recipient, slice_of(message->recipient));

    if (receiver == NULL)
        return;

    const size_t widest_first[] = { receiver->host, receiver->url };

    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        struct circuit *circuit = list_at(&receivers->circuits, widest_first[i]);
        const char *key = circuit->destination->name;
        struct wait_reason block;

        if (!circuit_admits(circuit, message->job, &block)) {
            choice->is_blocked = true;
            choice->block = block;
            choice->block.key = key;
        }

        /* The job stays on the waitlist that it is on, as what stops it stops that whole list. */
        if (runner_job_waits_for(receivers->runner, message->job, key))
            choice->block.key = key;
    }
}

void receivers_pass(const struct receivers *receivers, const struct message *message,
                    struct attempt *attempt)
{
    const struct receiver *receiver =
        map_get(&receivers->by_recipient, slice_of(message->recipient));

    if (receiver == NULL)
        return;

    struct circuit *host = list_at(&receivers->circuits, receiver->host);
    struct circuit *url = list_at(&receivers->circuits, receiver->url);

    attempt->item.path = (uint16_t)hash_bytes(0, slice_of(url->destination->name));
    circuit_pass(host, message->job);
    attempt_add_target(attempt, host);
    circuit_pass(url, message->job);
    attempt_add_target(attempt, url);
}

struct slice receiver_keys_root(struct txn *txn)
{
    return secrets_get(txn, ROOT_NAME);
}

struct slice receiver_key(struct arena *arena, struct slice root, const char *tenant,
                          const char *url)
{
    /* The URL's query is left out, as it often differs for each message. */
    const char *receiver = arena_printf(arena, "%s %.*s", tenant, (int)strcspn(url, "?#"), url);

    return crypto_hmac_sha256(arena, root, slice_of(receiver));
}
