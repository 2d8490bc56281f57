/* topics.h - a message with a topic replaces the older one for the same recipient, if that has not
 * gone out. A row remembers the latest of each. Engine threads only. */
#ifndef MESSAGES_DELIVERY_TOPICS_H
#define MESSAGES_DELIVERY_TOPICS_H

#include "messages/messages.h"

/* `made` are new messages with their jobs, in order, and neither is stored yet. Withdraws what they
 * replace, among themselves too, and sets each one's `after_id`. */
void topics_replace(const struct messages *messages, struct txn *txn, const struct list *made);

/* Withdraws the latest message of each topic, with nothing in its place. Each of `addresses` is a
 * message that has its tenant, recipient and topic. */
void topics_withdraw(const struct messages *messages, struct txn *txn, const struct list *addresses,
                     const char *reason);

/* The messages are being deleted. */
void topics_forget(struct txn *txn, const struct list *gone);

#endif
