/* new_members.h - the jobs or messages that one request adds to a batch.
 * part_read runs where the request is read; part_add on an engine thread. */
#ifndef BATCHES_NEW_MEMBERS_H
#define BATCHES_NEW_MEMBERS_H

#include "batches/batch.h"
#include "batches/batches.h"

struct part {
    enum batch_content content;
    const char *queue;  /* may be NULL */
    struct list drafts; /* of struct draft, or of struct message_draft */
};

/* Reads `queue` with `jobs`, or `messages`. The request's own key must have been read. */
void part_read(struct part *part, struct request *request, struct fields *body);

/* Stores the items whose keys are new, as members, and returns how many. Or else it refuses the
 * request and stores none. The caller then settles the batch, which is locked or new. */
int64_t part_add(struct batches *batches, struct txn *txn, struct request *request,
                 struct batch *batch, const struct part *part);

#endif
