/* opt_outs.h - the opt-outs that reach bida through a provider. Engine threads only.
 *
 * A recipient has at most one opt-out. If a vendor's own block is behind it, the customer can lift
 * it with that vendor's word. Nothing here replaces or lifts any other. */
#ifndef MESSAGES_POLICY_OPT_OUTS_H
#define MESSAGES_POLICY_OPT_OUTS_H

#include "messages/policy/suppressions.h"

/* These are the reasons of opt-outs by reply. They are stored, so they must not change. */
#define OPT_OUT_BY_STOP "replied STOP"
#define OPT_OUT_BY_WORD "replied with an opt-out word"

/* The cause's actor is the provider. */
void opt_outs_add(struct txn *txn, const char *tenant, const char *recipient,
                  struct suppression_cause cause);

/* The customer has lifted this provider's block. */
void opt_outs_lift(struct txn *txn, const char *tenant, const char *recipient,
                   const char *provider);

#endif
