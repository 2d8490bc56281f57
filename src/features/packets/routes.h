/* routes.h - the feature's routes, and what they share. Their context is the struct packets. */
#ifndef PACKETS_ROUTES_H
#define PACKETS_ROUTES_H

#include "core/node/erasure.h"
#include "features/packets/packets.h"
#include "features/packets/view.h"

extern const struct route packet_routes[];
extern const struct route claim_routes[];
extern const struct eraser packet_erasers[];

void packets_audit(void *context, struct audit_run *audit_run);

/* Checks the id in the path, and gives the packet's name. */
const char *route_read_packet(struct request *request);

void route_refuse_missing(struct op *op);

/* The packet in the path. If there is none, it refuses the operation and gives NULL. */
struct packet *route_find_packet(struct txn *txn, struct op *op, enum db_locking locking);

#endif
