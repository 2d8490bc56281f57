/* destinations.h - where alerts go: a webhook or a chat robot. Each destination is a built-in
 * queue, with its own rate limit and retries. It is constant once read. Any thread. */
#ifndef CORE_ALERTS_DESTINATIONS_H
#define CORE_ALERTS_DESTINATIONS_H

#include "core/jobs/jobs.h"

struct alert_destination {
    const struct robot *robot;
    const char *secret; /* of a robot that signs with one; a webhook's keys are its queue's */
    struct queue queue; /* also has its tenant and URL */
};

/* Reads one entry of `alerts`, and appends it to `destinations`, a struct list. */
void destination_read(struct fields *entry, void *destinations);

extern const struct setting destination_settings[];

#endif
