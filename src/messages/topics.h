/* topics.h - a message with a topic replaces the older one for the same recipient, if that has not
 * gone out. A row remembers the latest of each. Engine threads only. */
#ifndef MESSAGES_TOPICS_H
#define MESSAGES_TOPICS_H

#include "messages/messages.h"

/* `made` are new messages with their jobs, in order, and neither is stored yet. Withdraws what they
 * replace, among themselves too, and sets each one's `after_id`. */
void topics_replace(const struct messages *messages, struct txn *txn, const struct list *made);

/* The messages are being deleted. */
void topics_forget(struct txn *txn, const struct list *gone);

#endif
