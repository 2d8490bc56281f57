/* suppressions.h - the recipients who must not be sent to, and the SQL for them.
 * Engine threads only. */
#ifndef MESSAGES_SUPPRESSIONS_H
#define MESSAGES_SUPPRESSIONS_H

#include "api/page.h"
#include "messages/message.h"

/* The numbers are stored. */
enum suppression_scope {
    SUPPRESS_ALL,
    SUPPRESS_PROMOTIONS,
    SUPPRESSION_SCOPE_COUNT,
};

extern const char *const suppression_scope_names[SUPPRESSION_SCOPE_COUNT];

struct suppression {
    const char *name; /* the tenant and the recipient; set by suppressions_put */
    const char *tenant;
    int64_t position_id; /* orders the list, so that a cursor need not hold a phone number */
    const char *recipient;
    enum suppression_scope scope;
    int64_t created_at;
    const char *actor; /* a token's name, or a provider's */
    const char *reason;
};

/* NULL if there is none. */
struct suppression *suppressions_find(struct txn *txn, const char *tenant, const char *recipient);

/* Those of the messages' recipients, for suppressions_bar. */
struct map suppressions_load(struct txn *txn, const struct list *messages);

/* Why the message must not be sent, or NULL. */
const char *suppressions_bar(const struct map *loaded, const struct message *message);

/* Adds or replaces. It sets the name, the position and the time. */
void suppressions_put(struct txn *txn, struct suppression *suppression);
void suppressions_delete(struct txn *txn, const struct suppression *suppression);

/* Newest first, and one more if another page follows. */
struct list suppressions_list(struct txn *txn, const char *tenant, struct page_request page);

#endif
