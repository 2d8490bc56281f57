/* unsubscribe_link.h - the link by which a recipient stops promotions. It holds the tenant and the
 * recipient, so it still works when its message has been pruned. Any thread. */
#ifndef MESSAGES_POLICY_UNSUBSCRIBE_LINK_H
#define MESSAGES_POLICY_UNSUBSCRIBE_LINK_H

#include "core/site/site.h"
#include "messages/records/message.h"

#define UNSUBSCRIBED_EVENT "recipient.unsubscribed"

struct unsubscribe_link {
    const char *tenant;
    const char *recipient;
};

/* Returns NULL unless the message is a promotion, and bida has a public address. */
const char *unsubscribe_link_for(const struct site *site, struct arena *arena,
                                 const struct message *message);

/* Reads the link in the request's path, or refuses the request. */
MUST_USE enum rc unsubscribe_link_read(struct site *site, struct request *request,
                                       struct unsubscribe_link *link);

#endif
