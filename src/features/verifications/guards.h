/* guards.h - decides whether a code may be sent: by its country, by blocks, and by the limits on
 * its recipient and on the address that asks for it. Engine threads only, except requester_read. */
#ifndef FEATURES_VERIFICATIONS_GUARDS_H
#define FEATURES_VERIFICATIONS_GUARDS_H

#include "features/verifications/verifications.h"

/* This is who asks for a code, by the names under which the guards know them. */
struct requester {
    const struct message *message; /* It has the tenant, the channel and the recipient. */
    const char *recipient_counter;
    const char *ip_counter; /* It is NULL if the request has no address. */
    struct list block_names;
};

/* Reads `ip`. The message's recipient must be valid. */
struct requester requester_read(const struct verifications *verifications, struct fields *body,
                                const struct message *message);

struct guards {
    const struct verifications *verifications;
    struct txn *txn;
    struct map blocks;
    struct map counters;
    struct list changed; /* These are the names of the counters to store. */
};

/* Locks the counters of `requesters`. */
struct guards guards_open(const struct verifications *verifications, struct txn *txn,
                          const struct list *requesters);

/* A refusal is counted for the metrics. */
MUST_USE enum rc guards_check(const struct guards *guards, const struct requester *requester,
                              const struct verification *verification, struct err *err);

/* Counts a code that is being sent. */
void guards_count(struct guards *guards, const struct requester *requester);

void guards_close(const struct guards *guards);

#endif
