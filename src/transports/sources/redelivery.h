/* redelivery.h - knows a broker's message again that has neither a key nor an id. Engine threads
 * only.
 *
 * Each connection has a row with the hashes of the last such messages that it has stored, since the
 * broker may not have their acks. The broker marks what it delivers again, and keeps its order, so
 * those that were stored come before those that were not. Two messages can have the same body, so a
 * run of repeats must start with a body that is remembered only once. */
#ifndef SOURCES_REDELIVERY_H
#define SOURCES_REDELIVERY_H

#include "transports/sources/commit.h"

/* Gives the places in the haul, each a size_t, of the messages that are not stored already, and
 * remembers them all. */
struct list redelivery_sort_out(struct txn *txn, const struct source_commit *source_commit);

/* For a connection that has fallen idle, so that the broker has all its acks. */
void redelivery_forget(struct txn *txn, const struct source_commit *source_commit);

#endif
