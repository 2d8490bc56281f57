/* send.h - one attempt to hand a message to a provider. send_start is for an engine thread; the
 * attempt then runs without the store. */
#ifndef MESSAGES_DELIVERY_SEND_H
#define MESSAGES_DELIVERY_SEND_H

#include "core/jobs/runner/attempt.h"
#include "messages/providers/provider.h"

/* The subject of the attempt. */
struct send {
    struct outgoing outgoing;
    bool has_fallback; /* as in its choice */
};

/* `model` may point into the transaction; the attempt takes copies. */
struct attempt *send_start(struct runner *runner, struct txn *txn, const struct message *message,
                           const struct outgoing *model, bool has_fallback);

/* The `is_stale` of the channels' handler. Its context is the struct messages. */
bool send_is_stale(void *context, const struct attempt *attempt);

#endif
