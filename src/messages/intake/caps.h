/* caps.h - holds new texts to the limits that the settings put on each phone.
 * Engine threads only. */
#ifndef MESSAGES_INTAKE_CAPS_H
#define MESSAGES_INTAKE_CAPS_H

#include "messages/settings.h"

struct caps {
    const struct list *limits; /* of struct cap */
    struct txn *txn;
    struct map window_counters;
    struct list changed; /* their names */
};

/* Locks the tallies of all of `messages`, which are those that may be counted. */
struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages);

/* Counts the message, and returns NULL. Or else says which cap it would pass, and sets `*wait_ms`
 * to how long that lasts. */
const char *caps_admit(struct caps *caps, const struct message *message, int64_t *wait_ms);

void caps_close(struct caps *caps);

/* The caps' part of the `admit_retries` of the channels' handler. Its context is the struct
 * messages. */
struct list caps_admit_retries(void *context, struct txn *txn, const struct list *wanted,
                               bool is_dry_run);

#endif
