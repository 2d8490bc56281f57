/* view.h - a message as the API shows it. Pure; any thread. */
#ifndef MESSAGES_RECORDS_VIEW_H
#define MESSAGES_RECORDS_VIEW_H

#include "core/api/request.h"
#include "messages/records/message.h"

/* The message must have its job. A masked view shows no content and no whole phone number. */
void message_view_put(struct buf *out, const struct message *message, bool is_masked);

/* An erasure finds an event only by the message's own recipient, so this leaves out all others. */
void message_view_put_in_event(struct buf *out, const struct message *message);

/* Writes a struct message into the reply, as the request's caller may see it. */
void message_view_reply(struct txn *txn, struct op *op, void *message);

#endif
