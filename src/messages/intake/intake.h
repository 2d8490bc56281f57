/* intake.h - turns the drafts of one transaction into stored messages: worded, checked against the
 * suppression list and the caps, and put in the place of those that they replace.
 * Engine threads only. */
#ifndef MESSAGES_INTAKE_INTAKE_H
#define MESSAGES_INTAKE_INTAKE_H

#include "core/jobs/draft.h"
#include "messages/delivery/content.h"

/* draft.c reads a new message from a request, on the thread that reads the request. */

struct message_draft {
    struct draft draft;     /* first, for keys_resolve */
    struct message message; /* whom it is for, and how; not yet what it says */
    struct content content;
    const char *pointer; /* its place in the request */
};

/* `json` is the whole item. Faults go to item->err. */
void message_draft_read(struct message_draft *input, const struct message_settings *settings,
                        struct request *request, struct fields *item, struct slice json);

/* caps.c applies the limits that the settings put on each phone. */

struct caps {
    const struct list *limits; /* of struct cap */
    struct txn *txn;
    struct map counters;
    struct list changed; /* their names */
};

/* Locks the tallies of all of `messages`, which are those that may be counted. */
struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages);

/* Counts the message, and returns NULL. Or else says which cap it would pass, and sets `*wait_ms`
 * to how long that lasts. */
const char *caps_admit(struct caps *caps, const struct message *message, int64_t *wait_ms);

void caps_close(struct caps *caps);

/* Counts the `retried` messages again, and returns the jobs of those that the caps allow. */
struct list caps_admit_retries(const struct message_settings *settings, struct txn *txn,
                               const struct list *retried, bool is_dry_run);

/* intake.c stores the messages. */

/* What the messages of one request may say in all, once their templates are filled in. */
#define INTAKE_MAX_BYTES (32 * MIB)

struct intake {
    const struct messages *messages;
    struct txn *txn;
    struct map templates;
    struct map suppressions;
    struct caps caps;
    struct list made;  /* messages, each with its job */
    struct map faults; /* by id: why a message could not be worded */
};

/* `drafts` are all those that may be added. */
struct intake intake_open(const struct messages *messages, struct txn *txn,
                          const struct list *drafts);

/* What becomes of a message whose recipient is suppressed or capped. */
enum intake_mode {
    INTAKE_REFUSE_REQUEST, /* for a request of one message */
    BAR_FAILS_ALONE,
};

/* Makes a message of each draft that keys_resolve has found new, or else of none. */
enum rc intake_add(struct intake *intake, const struct list *drafts, enum intake_mode mode,
                   struct err *err);

/* For messages of bida's own making, which nobody is there to correct. Each draft has its id. One
 * that cannot be worded is stored as held, with the cause. */
void intake_add_regardless(struct intake *intake, const struct list *drafts);

/* Stores what was made. Afterwards each message is as the store has it. */
void intake_close(struct intake *intake);

#endif
