#include "messages/delivery/receivers.h"

#include "base/crypto.h"
#include "messages/channels/recipient.h"

struct gathering {
    struct list destinations;
    struct map places; /* by name: where in `destinations` */
};

/* A digest, as a URL may hold a secret or name a person. */
static const char *name_of(struct arena *arena, const char *tenant, const char *address)
{
    const char *parts = arena_printf(arena, "%s %s", tenant, address);

    return arena_printf(arena, TEMPORARY_DESTINATION "%s",
                        crypto_sha256_hex(arena, slice_of(parts)));
}

/* Returns its place. */
static size_t gather(struct gathering *gathering, struct destination destination)
{
    struct arena *arena = gathering->destinations.arena;
    size_t *place = map_get(&gathering->places, slice_of(destination.name));

    if (place == NULL) {
        struct destination *kept = arena_alloc(arena, sizeof *kept);

        *kept = destination;
        place = arena_alloc(arena, sizeof *place);
        *place = gathering->destinations.count;
        map_put(&gathering->places, slice_of(kept->name), place);
        list_append(&gathering->destinations, kept);
    }
    return *place;
}

struct places {
    const char *recipient;
    size_t url;
    size_t host;
};

/* `model` has what all receivers have in common, and the share of a host. */
static struct places *gather_receiver(struct gathering *gathering, struct destination model,
                                      const char *recipient)
{
    struct arena *arena = gathering->destinations.arena;
    struct places *places = arena_alloc(arena, sizeof *places);
    struct url url;

    REQUIRE(outbound_parse_url(arena, recipient, &url));
    places->recipient = recipient;
    model.label = recipient_shown(arena, recipient, true);
    model.subject = model.label;

    const char *host = arena_printf(arena, "%s:%s", url.host, url.port);

    model.name = name_of(arena, model.tenant, host);
    model.scope = COUNTS_EACH_PATH_ONCE;
    places->host = gather(gathering, model);

    /* Without its query, which often names the order. */
    model.name = name_of(arena, model.tenant, arena_printf(arena, "%s%s", host, url.path));
    model.scope = COUNTS_ALL_BUT_UNREACHABLE;
    model.share = (model.share + 1) / 2;
    places->url = gather(gathering, model);
    return places;
}

struct receivers receivers_open(struct runner *runner, struct txn *txn, const struct list *messages,
                                const struct breaker *breaker, int64_t host_share)
{
    struct receivers receivers = { .runner = runner, .by_recipient = map_in(txn->arena) };
    struct gathering gathering = { list_in(txn->arena), map_in(txn->arena) };
    struct list found = list_in(txn->arena);
    const struct destination model = {
        .breaker = *breaker,
        .share = host_share,
        .kind = "receiver",
        .tenant = runner->tenant,
        .is_minor = true,
    };

    LIST_EACH (struct message, message, messages) {
        struct slice recipient = slice_of(message->recipient);

        if (map_get(&receivers.by_recipient, recipient) != NULL)
            continue;
        map_put(&receivers.by_recipient, recipient,
                arena_zalloc(txn->arena, sizeof(struct receiver)));
        list_append(&found, gather_receiver(&gathering, model, message->recipient));
    }

    receivers.circuits = circuits_open(runner, txn, &gathering.destinations);
    LIST_EACH (struct places, places, &found) {
        struct receiver *receiver = map_get(&receivers.by_recipient, slice_of(places->recipient));

        receiver->url = list_at(&receivers.circuits, places->url);
        receiver->host = list_at(&receivers.circuits, places->host);
    }
    return receivers;
}

const struct receiver *receivers_find(const struct receivers *receivers,
                                      const struct message *message)
{
    return map_get(&receivers->by_recipient, slice_of(message->recipient));
}

void receivers_check(const struct receivers *receivers, const struct receiver *receiver,
                     const struct job *job, struct choice *choice)
{
    struct circuit *const widest_first[] = { receiver->host, receiver->url };

    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        const char *key = widest_first[i]->destination->name;
        struct wait_reason block;

        if (!circuit_admits(widest_first[i], job, &block)) {
            choice->is_blocked = true;
            choice->block = block;
            choice->block.key = key;
        }

        /* Whatever stops it stops the rest of its list too, so moving it would gain nothing. */
        if (runner_job_waits_for(receivers->runner, job, key))
            choice->block.key = key;
    }
}

void receivers_close(const struct receivers *receivers)
{
    circuits_close(&receivers->circuits);
}
