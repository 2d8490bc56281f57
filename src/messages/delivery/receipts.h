/* receipts.h - takes a vendor's word that it has a message, has delivered it or could not.
 * Receipts come twice, out of order and before the send's own reply; the result is the same. */
#ifndef MESSAGES_DELIVERY_RECEIPTS_H
#define MESSAGES_DELIVERY_RECEIPTS_H

#include "messages/messages.h"

/* For the thread that starts the server. Appends a struct hook for each provider that has one. */
void receipts_add_hooks(void *self, struct list *hooks);

/* On an engine thread. A receipt is passed over unless it names a message that its provider has
 * been given. */
void receipts_apply(const struct messages *messages, struct txn *txn, const struct list *receipts);

#endif
