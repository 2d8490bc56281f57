/* batches.h - many jobs or messages that are counted, cancelled and retried as one.
 *
 * A member is an ordinary job with a batch's id. The way through the files: parts (members are
 * added), books (their changes reach the counts), batch (the counts decide the state), and then
 * callbacks, or a sweep that cancels or retries the members. */
#ifndef BATCHES_BATCHES_H
#define BATCHES_BATCHES_H

#include "messages/messages.h"

#define BATCH_KEY_SCOPE "@batches"

struct batches {
    const char *feature_name;
    struct jobs *jobs;
    const struct messages *messages;
    struct queue member_walk_queue;
};

#endif
