/* destinations.h - where alerts go: a webhook or a chat robot. Each is a built-in queue, and so has
 * its own pace and retries. Constant once read, so any thread. */
#ifndef ALERTS_DESTINATIONS_H
#define ALERTS_DESTINATIONS_H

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
