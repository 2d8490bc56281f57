/* routes.h - what the routes of collectors and of sources share: listing, retrying and
 * dismissing rejects. The functions run where the request is read. */
#ifndef REJECTS_ROUTES_H
#define REJECTS_ROUTES_H

#include "core/rejects/rejects.h"

/* Gets a few rejects that are locked, and returns those that it has taken over. */
typedef struct list reject_taker(void *context, const void *subject, struct txn *txn,
                                 const struct list *rejects);

/* For a route that lists a shelf. It sets the operation's input and kind. */
void rejects_read_list(struct request *request, struct fields *query,
                       struct reject_owner reject_owner);

/* The same for one that retries its rejects, or those in `ids`. With no `take` it dismisses them.
 */
void rejects_read_order(struct request *request, struct fields *body,
                        struct reject_owner reject_owner, reject_taker *take, const void *subject);

#endif
