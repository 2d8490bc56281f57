/* routes.h - the API of messages, private to messages/. The context of each route is the struct
 * messages. Functions that take a transaction are for engine threads, and the rest for any. */
#ifndef MESSAGES_ROUTES_ROUTES_H
#define MESSAGES_ROUTES_ROUTES_H

#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/node/erasure.h"
#include "messages/messages.h"
#include "messages/records/store.h"

extern const struct route message_post_routes[];
extern const struct route message_query_routes[];
extern const struct route message_manage_routes[];
extern const struct route suppression_sheet_routes[];
extern const struct route template_routes[];
extern const struct route suppression_routes[];
extern const struct route inbox_routes[];
extern const struct route provider_routes[];
extern const struct route usage_routes[];
extern const struct route reply_routes[];
extern const struct route unsubscribe_routes[];
extern const struct route erasure_routes[];
extern const struct route webhook_secret_routes[];

extern const struct eraser message_erasers[];

/* This is the input of an operation that lists messages. */
struct list_request {
    struct message_filter filter;
    struct page_request page;
};

/* Returns the message whose {id} is in the path, with its job, or refuses and returns NULL. */
struct message *route_find_message(struct txn *txn, struct request *request,
                                   enum db_locking locking);

/* Returns the {to} of the path, on any channel. If it is not valid, refuses and returns NULL. */
const char *route_read_recipient(struct request *request);

/* Logs an action about a recipient. The entry outlasts an erasure, so it is masked. */
void route_log_recipient_action(struct txn *txn, const struct request *request, const char *verb,
                                const char *recipient, const char *reason, int64_t affected);

#endif
