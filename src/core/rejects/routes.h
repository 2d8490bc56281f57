/* routes.h - what the routes of collectors and of sources share: listing, retrying and
 * dismissing rejects. The functions run where the request is read. */
#ifndef CORE_REJECTS_ROUTES_H
#define CORE_REJECTS_ROUTES_H

#include "core/rejects/rejects.h"

/* Gets a few locked rejects, and returns those that it has taken over. */
typedef struct list reject_retrier(void *context, const void *subject, struct txn *txn,
                                   const struct list *rejects);

/* Reads a request that lists the owner's rejects. It sets the operation's input and kind. */
void rejects_read_list(struct request *request, struct fields *query, struct reject_owner owner);

/* Does the same for a retry of all of them, or of those in `ids`. A NULL `retry` dismisses them. */
void rejects_read_retry(struct request *request, struct fields *body, struct reject_owner owner,
                        reject_retrier *retry, const void *subject);

#endif
