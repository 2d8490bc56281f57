/* owed_payouts.h - the payouts that one packet owes, to be matched with the jobs in the store.
 * The auditor's thread only, within the packet's snapshot. */
#ifndef PACKETS_OWED_PAYOUTS_H
#define PACKETS_OWED_PAYOUTS_H

#include "core/node/audit_run.h"
#include "features/packets/records/packet.h"

struct owed;

/* It lives in the snapshot's arena. */
struct owed *owed_new(struct audit_run *audit_run, const struct packet *packet);

/* Adds the payout of a claim or, if that is NULL, of the refund. */
void owed_add(struct owed *owed, struct arena *scratch, const struct claim *claim);

/* Reports each payout that is missing, altered or not owed. */
void owed_check(struct owed *owed);

#endif
