/* recipient_field.h - the field `to` of a body or a query. Any thread. */
#ifndef MESSAGES_INTAKE_RECIPIENT_FIELD_H
#define MESSAGES_INTAKE_RECIPIENT_FIELD_H

#include "messages/settings.h"

/* Reads the field `to`. With ANY_CHANNEL, its spelling tells the channel. Returns NULL if it is
 * absent or refused. */
const char *message_read_recipient(const struct message_settings *settings, struct fields *fields,
                                   enum channel_id channel);

/* Does the same for the filter of a list. */
const char *message_query_recipient(const struct message_settings *settings, struct fields *query,
                                    enum channel_id channel);

/* Does the same for the filter `from`. */
const char *message_query_sender(const struct message_settings *settings, struct fields *query);

#endif
