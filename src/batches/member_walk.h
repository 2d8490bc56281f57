/* member_walk.h - carries a batch's cancellation or retry to its members, a slice for each commit,
 * so that requests get their turn. A job drives it, so it survives a restart. Engine threads only.
 *
 * A cancellation need not wait for it: no member of a cancelled batch is leased. */
#ifndef BATCHES_MEMBER_WALK_H
#define BATCHES_MEMBER_WALK_H

#include "batches/batch.h"
#include "batches/batches.h"

/* For the thread that starts the server. */
struct queue member_walk_queue(struct batches *batches);

/* The batch is locked. Changes the next members, and moves its sweep on or ends it. */
void member_walk_slice(struct batches *batches, struct txn *txn, struct batch *batch);

/* Queues the job for the rest of a new sweep. */
void member_walk_schedule(struct batches *batches, struct txn *txn, struct batch *batch);

#endif
