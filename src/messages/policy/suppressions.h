/* suppressions.h - the recipients who must not get messages. Engine threads only. A recipient can
 * be on the list for several causes, and each one lasts until it is lifted. */
#ifndef MESSAGES_POLICY_SUPPRESSIONS_H
#define MESSAGES_POLICY_SUPPRESSIONS_H

#include "core/api/page.h"
#include "messages/records/message.h"

/* The numbers are stored. */
enum suppression_kind {
    SUPPRESSION_BAN,     /* The shop sends the recipient nothing. */
    SUPPRESSION_OPT_OUT, /* The recipient gets no promotions. */
    SUPPRESSION_INVALID, /* A provider has said that the recipient does not exist. */
    SUPPRESSION_KIND_COUNT,
};

extern const char *const suppression_kind_names[SUPPRESSION_KIND_COUNT];

/* These are the scopes of the kinds that a caller can add. */
extern const char *const suppression_scope_names[SUPPRESSION_OPT_OUT + 1];

struct suppression_cause {
    enum suppression_kind kind;
    int64_t created_at;
    const char *actor; /* It is the name of a token or of a provider. */
    const char *reason;
};

struct suppression {
    const char *tenant;
    const char *recipient;
    int64_t position_id; /* It orders the list, so a cursor need not hold a phone number. */
    struct list causes;  /* Each kind appears at most once, and an opt-out comes last. */
};

/* Returns NULL if the recipient is not on the list. */
struct suppression *suppressions_find(struct txn *txn, const char *tenant, const char *recipient,
                                      enum db_locking locking);

/* Returns NULL if it has no cause of that kind. */
const struct suppression_cause *suppression_cause_of(const struct suppression *suppression,
                                                     enum suppression_kind kind);

/* Loads the suppressions of the messages' recipients, for suppressions_check. */
struct map suppressions_load(struct txn *txn, const struct list *messages);

/* Returns why the message must not be sent, or NULL. */
const char *suppressions_check(const struct map *loaded, const struct message *message);

/* Returns whether the customer must not get the message in another way either. That is so after a
 * ban or an opt-out, but not for an address that does not exist. */
bool suppressions_forbid_fallback(struct txn *txn, const struct message *message);

/* Adds a cause with the present time, in place of any of its kind, and returns the result. */
struct suppression *suppressions_add(struct txn *txn, const char *tenant, const char *recipient,
                                     struct suppression_cause cause);

/* Replaces the cause of one kind in a locked suppression, or removes it if `cause` is NULL. Returns
 * the result, which may have no causes left. */
struct suppression *suppressions_set_cause(struct txn *txn, const struct suppression *old,
                                           enum suppression_kind kind,
                                           const struct suppression_cause *cause);

/* The suppression must be locked. */
void suppressions_delete(struct txn *txn, const struct suppression *suppression);

/* Returns the newest first, and one more than the limit if another page follows. */
struct list suppressions_list(struct txn *txn, const char *tenant, struct page_request page);

#endif
