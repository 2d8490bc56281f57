/* gateway_reply.h - what a gateway's 2xx says, when the settings do not tell how to read it. Only
 * what nearly all gateways mean alike counts as a yes or a no. Pure; any thread. */
#ifndef MESSAGES_PROVIDERS_GATEWAY_REPLY_H
#define MESSAGES_PROVIDERS_GATEWAY_REPLY_H

#include "base/arena.h"

enum reading {
    READS_NOTHING, /* of one field: it has no bearing */
    READS_YES,
    READS_NO,
    READS_UNCLEAR,
    READING_COUNT,
};

/* `text` is the body, as UTF-8 without the space around it. Never READS_NOTHING. */
enum reading gateway_reply_read(struct arena *arena, const char *text);

#endif
