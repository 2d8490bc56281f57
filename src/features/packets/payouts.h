/* payouts.h - the jobs that tell the shop's wallet to pay a claim or a refund.
 * For the thread that has the transaction. */
#ifndef PACKETS_PAYOUTS_H
#define PACKETS_PAYOUTS_H

#include "features/packets/packets.h"

/* The payload of the claim's payout or, if `claim` is NULL, of the packet's refund. */
struct slice payout_payload(struct arena *arena, const struct packet *packet,
                            const struct claim *claim);

/* Adds that job to `payouts`, for jobs_save, and returns its id; or 0 if the packet has no payout
 * queue. */
int64_t payout_add(struct txn *txn, struct list *payouts, const struct packet *packet,
                   const struct claim *claim);

/* The chore that raises an alert while a payout is overdue. Its context is the struct packets. */
int64_t payouts_watch(void *context, struct txn *txn);

/* Guards payouts against changes by hand, and counts those that are pruned. */
extern const struct job_observer payouts_observer;

#endif
