/* intake.h - turns the drafts of one transaction into stored messages: worded, checked against the
 * suppression list and the caps, and put in the place of those that they replace.
 * Engine threads only. */
#ifndef MESSAGES_INTAKE_INTAKE_H
#define MESSAGES_INTAKE_INTAKE_H

#include "messages/intake/caps.h"
#include "messages/intake/draft.h"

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
enum intake_bar {
    BAR_REFUSES, /* for a request of one message */
    BAR_FAILS_ALONE,
};

/* Makes a message of each draft that keys_resolve has found new, or else of none. */
enum rc intake_add(struct intake *intake, const struct list *drafts, enum intake_bar bar,
                   struct err *err);

/* For messages of bida's own making, which nobody is there to correct. Each draft has its id. One
 * that cannot be worded is stored as held, with the cause. */
void intake_add_regardless(struct intake *intake, const struct list *drafts);

/* Stores what was made. Afterwards each message is as the store has it. */
void intake_close(struct intake *intake);

#endif
