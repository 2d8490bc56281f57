/* destinations.h - where alerts go: a webhook or a chat robot. Each destination is a built-in
 * queue, with its own rate limit and retries. It is constant once read. Any thread. */
#ifndef CORE_ALERTS_DESTINATIONS_H
#define CORE_ALERTS_DESTINATIONS_H

#include "core/jobs/jobs.h"

struct alert_destination {
    const struct robot *robot;
    const char *secret; /* of a robot that signs with one; a webhook's keys are its queue's */
    bool is_chinese;
    struct queue queue; /* also has its tenant and URL */
};

/* Reads one entry of `alerts`, and appends it to `destinations`, a struct list. */
void destination_read(struct fields *entry, void *destinations);

extern const struct setting destination_settings[];

enum robot_signing {
    SIGNS_NOTHING,
    SIGNS_WITH_SECRET,
    SIGNS_AS_WEBHOOK,
};

struct robot {
    const char *name;
    enum robot_signing signing;
    bool is_chinese; /* by default */

    /* This rate stays under the robot's limit. It is 0 if there is no limit. */
    double per_second;
    int64_t burst;

    /* Sets the transfer's body, and signs it. `alert` is as the API shows it. */
    void (*compose)(const struct alert_destination *destination, struct slice alert, int64_t now_ms,
                    struct transfer *transfer);

    /* These point at the code (0 is success) and the message in its reply. They may be NULL. */
    const char *code_pointer;
    const char *message_pointer;
    const struct code_class *codes;
};

#define ROBOT_COUNT 5

extern const struct robot robots[ROBOT_COUNT];

struct verdict robot_classify(const struct robot *robot, struct transfer *transfer);

#endif
