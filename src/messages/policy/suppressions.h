/* suppressions.h - the recipients who must not be sent to, and the SQL for them. A recipient can be
 * on the list for several causes, and each stands until it is itself lifted. Engine threads only.
 */
#ifndef MESSAGES_POLICY_SUPPRESSIONS_H
#define MESSAGES_POLICY_SUPPRESSIONS_H

#include "core/api/page.h"
#include "messages/records/message.h"

/* The numbers are stored. */
enum suppression_kind {
    SUPPRESSION_BAN,     /* the shop sends it nothing */
    SUPPRESSION_OPT_OUT, /* it gets no promotions */
    SUPPRESSION_INVALID, /* a provider has said that there is no such recipient */
    SUPPRESSION_KIND_COUNT,
};

extern const char *const suppression_kind_names[SUPPRESSION_KIND_COUNT];

struct suppression_cause {
    enum suppression_kind kind;
    int64_t created_at;
    const char *actor; /* a token's name, or a provider's */
    const char *reason;
};

struct suppression {
    const char *tenant;
    const char *recipient;
    int64_t position_id; /* orders the list, so that a cursor need not hold a phone number */
    struct list causes;  /* one of a kind at most, and those that bar everything first */
};

/* NULL if there is none. */
struct suppression *suppressions_find(struct txn *txn, const char *tenant, const char *recipient,
                                      enum db_locking locking);

/* NULL if it has none of that kind. */
const struct suppression_cause *suppression_cause_of(const struct suppression *suppression,
                                                     enum suppression_kind kind);

/* Those of the messages' recipients, for suppressions_bar. */
struct map suppressions_load(struct txn *txn, const struct list *messages);

/* Why the message must not be sent, or NULL. */
const char *suppressions_bar(const struct map *loaded, const struct message *message);

/* Adds a cause as of now, in place of any of its kind. Gives the result. */
struct suppression *suppressions_add(struct txn *txn, const char *tenant, const char *recipient,
                                     struct suppression_cause cause);

/* Replaces the cause of one kind in a locked suppression, or removes it if `cause` is NULL. Returns
 * the result, which may have no causes left. */
struct suppression *suppressions_set_cause(struct txn *txn, const struct suppression *old,
                                           enum suppression_kind kind,
                                           const struct suppression_cause *cause);

/* The suppression must be locked. */
void suppressions_delete(struct txn *txn, const struct suppression *suppression);

/* Newest first, and one more if another page follows. */
struct list suppressions_list(struct txn *txn, const char *tenant, struct page_request page);

#endif
