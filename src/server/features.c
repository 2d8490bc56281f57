/* This is the table of features. A feature comes after those that it builds on. */
#include "server/settings.h"

/* The row ROW(jobs) stands for the constant jobs_feature, in that feature's folder. */
#define FEATURES(ROW)  \
    ROW(nodes)         \
    ROW(site)          \
    ROW(jobs)          \
    ROW(alerts)        \
    ROW(activity)      \
    ROW(audits)        \
    ROW(rejects)       \
    ROW(blocks)        \
    ROW(files)         \
    ROW(messages)      \
    ROW(batches)       \
    ROW(accounts)      \
    ROW(campaigns)     \
    ROW(verifications) \
    ROW(schedules)     \
    ROW(collectors)    \
    ROW(packets)       \
    ROW(tracking)      \
    ROW(sources)       \
    ROW(backup)

#define DECLARE(name) extern const struct feature name##_feature;
#define LIST(name) &name##_feature,

FEATURES(DECLARE)

const struct feature *const features[] = { FEATURES(LIST) NULL };
