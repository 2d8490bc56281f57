/* outcome.h - what ended attempts say about others than their messages: about the recipient,
 * the settings, and the receipts that are to come. Engine threads only. */
#ifndef MESSAGES_DELIVERY_OUTCOME_H
#define MESSAGES_DELIVERY_OUTCOME_H

#include "core/engine/txn.h"

/* The `reported` of the channels' handler. Its context is the struct messages. */
void outcome_reported(void *context, struct txn *txn, const struct list *attempts);

#endif
