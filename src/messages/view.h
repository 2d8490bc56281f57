/* view.h - a message as the API shows it. Pure; any thread. */
#ifndef MESSAGES_VIEW_H
#define MESSAGES_VIEW_H

#include "messages/message.h"

/* The message must have its job. Masked, it shows no text and no whole phone number. */
void message_view_put(struct buf *out, const struct message *message, bool is_masked);

#endif
