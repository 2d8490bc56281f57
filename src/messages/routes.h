/* routes.h - the API of messages, one table for each file. Their context is the struct messages.
 * Private to messages/. */
#ifndef MESSAGES_ROUTES_H
#define MESSAGES_ROUTES_H

#include "messages/message.h"
#include "messages/messages.h"

extern const struct routes message_post_routes;
extern const struct routes message_query_routes;
extern const struct routes message_manage_routes;

/* The message whose {id} is in the path, with its job. If the caller has none, refuses and returns
 * NULL. */
struct message *route_find_message(struct txn *txn, struct request *request,
                                   enum db_locking locking);

#endif
