/* receivers.h - those who get webhook messages. Each URL and each host has a share of the slots and
 * a health of its own, so that one which hangs or is down holds up no other.
 * Engine threads only. */
#ifndef MESSAGES_DELIVERY_RECEIVERS_H
#define MESSAGES_DELIVERY_RECEIVERS_H

#include "messages/delivery/provider_picker.h"

/* How many hosts can have their whole share in flight at once. */
#define RECEIVER_HOSTS_AT_ONCE 8

struct receiver {
    struct circuit *url;
    struct circuit *host;
};

/* Those of one turn of a lane. All zeros has none. */
struct receivers {
    struct runner *runner;
    struct list circuits;
    struct map by_recipient;
};

/* `messages` are webhooks. `host_share` is how many may be in flight to one host, and a URL gets
 * half of that. */
struct receivers receivers_open(struct runner *runner, struct txn *txn, const struct list *messages,
                                const struct breaker *breaker, int64_t host_share);

/* NULL if the message is no webhook. */
const struct receiver *receivers_find(const struct receivers *receivers,
                                      const struct message *message);

/* Blocks the choice if the receiver cannot take the job now. */
void receivers_check(const struct receivers *receivers, const struct receiver *receiver,
                     const struct job *job, struct choice *choice);

void receivers_close(const struct receivers *receivers);

#endif
