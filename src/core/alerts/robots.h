/* robots.h - how each type of destination wants an alert, and how it says no. Pure; any thread. */
#ifndef CORE_ALERTS_ROBOTS_H
#define CORE_ALERTS_ROBOTS_H

#include "core/alerts/destinations.h"

enum robot_signing {
    SIGNS_NOTHING,
    SIGNS_WITH_SECRET,
    SIGNS_AS_WEBHOOK,
};

struct robot {
    const char *name;
    enum robot_signing signing;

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
