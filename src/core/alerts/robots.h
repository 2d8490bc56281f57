/* robots.h - how each type of destination wants an alert, and how it says no. Pure; any thread. */
#ifndef ALERTS_ROBOTS_H
#define ALERTS_ROBOTS_H

#include "core/alerts/destinations.h"

enum robot_signing {
    SIGNS_NOTHING,
    SIGNS_WITH_SECRET,
    SIGNS_AS_WEBHOOK,
};

struct robot {
    const char *name;
    enum robot_signing signing;

    /* A pace that stays under its limit; 0 if it has none. */
    double per_second;
    int64_t burst;

    /* Sets the transfer's body, and signs it. `alert` is as the API shows it. */
    void (*compose)(const struct alert_destination *destination, struct slice alert, int64_t now_ms,
                    struct transfer *transfer);

    /* Where its reply has a code, of which 0 is success, and the words for it; or NULL. */
    const char *code_pointer;
    const char *words_pointer;
    const struct code_class *codes;
};

#define ROBOT_COUNT 5

extern const struct robot robots[ROBOT_COUNT];

struct verdict robot_judge(const struct robot *robot, struct transfer *transfer);

#endif
