/* retry.h - how often, how soon and for how long a job is retried. Any thread may call it. */
#ifndef CORE_JOBS_RULES_RETRY_H
#define CORE_JOBS_RULES_RETRY_H

#include "base/json/setting.h"

#define RETRY_MAX_WAITS 32
#define RETRY_MAX_SIZE 2000 /* of a policy as JSON */

struct retry_policy {
    int64_t max_attempts; /* counting the first; may be UNLIMITED */
    int64_t within_ms;    /* from when the work first came due; may be UNLIMITED */
    double jitter;
    int64_t waits_ms[RETRY_MAX_WAITS]; /* the last one repeats */
    size_t wait_count;
};

extern const struct retry_policy retry_default;

/* Changes `policy` by whatever the field `retry` sets. Returns that field as JSON, or NULL. */
const char *retry_read(struct fields *parent, struct retry_policy *policy);

/* Returns `base`, changed by JSON that retry_read has returned. */
struct retry_policy retry_override(struct arena *arena, const struct retry_policy *base,
                                   const char *json);

/* Returns the wait after attempt number `attempt`, which counts from 1. `random` is any 64 bits. */
int64_t retry_wait_ms(const struct retry_policy *policy, int64_t attempt, uint64_t random);

extern const struct setting retry_settings[];

#define SETTING_RETRY SETTING_OTHER("any fields of retry", NULL)

#endif
