/* expiry.h - the end of a packet: its refund, and later the pruning of its claims.
 * Engine threads only, but for expiry_queue. */
#ifndef PACKETS_EXPIRY_H
#define PACKETS_EXPIRY_H

#include "features/packets/packets.h"

/* The built-in queue that has a job for each packet, due when that expires. */
struct queue expiry_queue(struct packets *packets);

/* For a new packet. */
void expiry_schedule(const struct packets *packets, struct txn *txn, const struct packet *packet);

/* Expires a packet that is open and locked, and stores it with its refund. */
void expiry_apply(const struct packets *packets, struct txn *txn, struct packet *packet);

/* The chore that deletes claims and shares past the retention. The packet's row stays, so that its
 * id is never used again. Its context is the struct packets. */
int64_t expiry_prune(void *context, struct txn *txn);

#endif
