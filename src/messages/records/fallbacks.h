/* fallbacks.h - the messages that may follow one which does not get through. A message stores them
 * as one JSON text, and hands the rest on to the first of them. Pure; any thread. */
#ifndef MESSAGES_RECORDS_FALLBACKS_H
#define MESSAGES_RECORDS_FALLBACKS_H

#include "messages/records/message.h"

#define MESSAGE_MAX_FALLBACKS 4
#define FALLBACK_MAX_WAIT_MS (30 * DAY_MS)

struct fallback {
    const char *recipient;
    const char *only_provider; /* It may be NULL. */
    int64_t after_ms;          /* The one before may stay unsent for this long. 0 is no limit. */
    struct content content;
    const char *extras;
};

/* NULL stands for an empty list, in both directions. */
struct list fallbacks_parse(struct arena *arena, const char *stored);
const char *fallbacks_write(const struct list *fallbacks);

/* Returns the `after_ms` of the first. */
int64_t fallbacks_first_wait_ms(struct arena *arena, const char *stored);

/* Returns the stored text without the messages to a recipient, and without any copies to them. */
const char *fallbacks_without(struct arena *arena, const char *stored, const char *recipient);

/* Returns the message that a fallback stands for, with no id and no content yet. */
struct message fallback_message(const struct fallback *fallback, const struct message *before);

/* These write the members `fallback_after` and `fallback`, as the API shows them. */
void fallback_put_wait(struct buf *out, int64_t after_ms);
void fallbacks_put(struct buf *out, const char *stored, bool is_masked);

#endif
