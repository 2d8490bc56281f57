/* send.h - one attempt to hand a message to a provider. send_start is for an engine thread; the
 * attempt then runs without the store. */
#ifndef MESSAGES_SEND_H
#define MESSAGES_SEND_H

#include "jobs/lane.h"
#include "messages/roster.h"

/* The subject of the attempt. */
struct send {
    struct outgoing outgoing;
    struct choice choice;
};

/* `model` may point into the transaction; the attempt takes copies. */
void send_start(struct lane *lane, struct txn *txn, const struct job *job,
                const struct outgoing *model, struct choice choice);

struct observation send_observation(const struct send *send, struct verdict verdict);

#endif
