/* state_sync.h - keeps a message in step with its job and its receipt, and does what must commit
 * with a change of its state. Engine threads only. */
#ifndef MESSAGES_DELIVERY_STATE_SYNC_H
#define MESSAGES_DELIVERY_STATE_SYNC_H

#include "messages/messages.h"

/* The messages' jobs are locked and saved. Stores the messages. */
void state_sync_messages(const struct messages *messages, struct txn *txn,
                         const struct list *changed);

/* The `settled` and the `pruned` of the channels' handler. Their context is the struct messages. */
void state_sync_settled(void *context, struct txn *txn, const struct list *settled);
void state_sync_pruned(void *context, struct txn *txn, const struct list *pruned);

/* What the alert about a phone that keeps failing is raised for. */
struct alert_cause state_sync_failures_cause(const char *tenant, const char *recipient);

#endif
