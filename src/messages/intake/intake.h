/* intake.h - turns drafts into stored messages. It renders them, checks the suppression list and
 * the caps, and withdraws the messages that they replace. Engine threads only, except draft.c. */
#ifndef MESSAGES_INTAKE_INTAKE_H
#define MESSAGES_INTAKE_INTAKE_H

#include "core/jobs/draft.h"
#include "messages/delivery/content.h"
#include "messages/records/extras.h"

/* draft.c reads a new message from a request, on the thread that reads the request. */

struct message_draft {
    struct draft draft;     /* It is first, for keys_resolve. */
    struct message message; /* It has the recipient and the options, but no content yet. */
    struct content content;
    const char *pointer;       /* This is its place in the request. */
    struct map attached_bytes; /* It has a slice for each file that came inside the request. */
};

/* `json` is the whole item. Faults go to item->err. */
void message_draft_read(struct message_draft *input, const struct message_settings *settings,
                        struct request *request, struct fields *item, struct slice json);

/* extra_fields.c reads what extras.h describes, for a message that has its channel and kind. It
 * adds the content of attachments to `attached_bytes`, by their files' ids. */

#define MAIL_MAX_ADDRESSES 100
#define MAIL_MAX_HEADERS 50
#define MAIL_MAX_ATTACHMENTS 100
#define MAIL_MAX_ATTACHED_SIZE (32 * MIB)

struct extras extra_fields_read(struct fields *item, const struct message *message,
                                struct map *attached_bytes);

/* caps.c applies the limits that the settings put on each phone. */

struct caps {
    const struct list *limits; /* The items are struct cap. */
    struct txn *txn;
    struct map counters;
    struct list changed; /* These are the names of the counters to store. */
};

/* Locks the counters of `messages`, which must include each message that will be admitted. */
struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages);

/* Counts the message and returns NULL. If a cap is full, it describes that cap instead, and sets
 * `*wait_ms` to how long it stays full. */
const char *caps_admit(struct caps *caps, const struct message *message, int64_t *wait_ms);

void caps_close(struct caps *caps);

/* Counts the `retried` messages again, and returns the jobs of those that the caps allow. */
struct list caps_admit_retries(const struct message_settings *settings, struct txn *txn,
                               const struct list *retried, bool is_dry_run);

/* intake.c stores the messages. */

/* This limits the rendered size of all the messages of one request. */
#define INTAKE_MAX_BYTES (32 * MIB)

struct intake {
    const struct messages *messages;
    struct txn *txn;
    struct map templates;
    struct map suppressions;
    struct caps caps;
    struct list made;          /* These are the new messages, each with its job. */
    struct map attached_bytes; /* It has those of all the drafts. */
    struct map files;          /* It has the stored files that have been looked up and locked. */
    struct map faults;         /* It says, by id, why a message could not be rendered. */
};

/* `drafts` must include each draft that will be added. */
struct intake intake_open(const struct messages *messages, struct txn *txn,
                          const struct list *drafts);

/* This says what happens to a message whose recipient is suppressed or capped. */
enum intake_mode {
    INTAKE_REFUSE_REQUEST, /* This is only for a request with one message. */
    INTAKE_FAIL_MESSAGE,
};

/* Makes a message of each draft that keys_resolve found to be new. After a fault it makes none. */
enum rc intake_add(struct intake *intake, const struct list *drafts, enum intake_mode mode,
                   struct err *err);

/* Adds messages that bida itself creates, so no caller can correct them. Each draft has its id. A
 * message that cannot be rendered is stored as held, with the cause. */
void intake_add_or_hold(struct intake *intake, const struct list *drafts);

/* Stores what was made. Afterwards each message is as the store has it. */
void intake_close(struct intake *intake);

/* This is the `add_fallbacks` of struct messages. */
void intake_add_fallbacks(const struct messages *messages, struct txn *txn,
                          const struct list *given_up);

/* attachments.c is for intake.c. */

/* Looks up the files in `*extras`, and fills in their sizes and names. */
MUST_USE enum rc attachments_resolve(struct intake *intake, const struct message_draft *input,
                                     const char **extras, struct err *err);

/* Stores the files that came inside the requests of the new messages. */
void attachments_store(const struct intake *intake);

#endif
