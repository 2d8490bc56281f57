#include "core/jobs/rules/retry.h"

#include <strings.h>

#include "base/clock.h"

#define DEFAULT_ATTEMPTS 4
#define DEFAULT_JITTER 0.1
#define DEFAULT_WITHIN_MS DAY_MS
#define LONGEST_WAIT_MS YEAR_MS
#define LONGEST_EXPONENTIAL_WAIT_MS HOUR_MS

const struct retry_policy retry_default = {
    .max_attempts = DEFAULT_ATTEMPTS,
    .within_ms = DEFAULT_WITHIN_MS,
    .jitter = DEFAULT_JITTER,
    .waits_ms = { 5 * SECOND_MS, 30 * SECOND_MS, 120 * SECOND_MS },
    .wait_count = 3,
};

const struct setting retry_settings[] = {
    { "max_attempts",
      "The most attempts that a job gets, including the first. Attempts that meet an outage do not "
      "count.",
      SETTING_INT(1, 1000000, DEFAULT_ATTEMPTS), .null_is_unlimited = true },
    { "backoff",
      "The wait after each failure, where the last wait in the list repeats. With exponential, the "
      "waits double from one second up to an hour.",
      SETTING_OTHER("a list of durations, or exponential", "[5, 30, 120]") },
    { "jitter", "Each wait is lengthened by a random amount, up to this fraction of it.",
      SETTING_REAL(0, 1, DEFAULT_JITTER) },
    { "within", "No retry is scheduled later than this long after the job first came due.",
      SETTING_DURATION(0, 10 * YEAR_MS, DEFAULT_WITHIN_MS), .null_is_unlimited = true },
    { 0 },
};

static void set_exponential(struct retry_policy *policy)
{
    policy->wait_count = 0;
    for (int64_t wait_ms = SECOND_MS; wait_ms < LONGEST_EXPONENTIAL_WAIT_MS; wait_ms *= 2)
        policy->waits_ms[policy->wait_count++] = wait_ms;
    policy->waits_ms[policy->wait_count++] = LONGEST_EXPONENTIAL_WAIT_MS;
}

static void read_backoff(struct fields *fields, struct retry_policy *policy)
{
    struct list waits = fields_texts(fields, "backoff", RETRY_MAX_WAITS);

    if (!fields_has(fields, "backoff") || !fields_ok(fields))
        return;
    if (waits.count == 1 && strcasecmp(list_first(waits), "exponential") == 0) {
        set_exponential(policy);
        return;
    }

    bool is_valid = waits.count > 0;

    policy->wait_count = waits.count;
    for (size_t i = 0; i < waits.count && is_valid; i++) {
        is_valid = duration_parse(waits.items[i], &policy->waits_ms[i]) &&
                   policy->waits_ms[i] <= LONGEST_WAIT_MS;
    }
    if (!is_valid) {
        fields_refuse(fields, "backoff",
                      "must be \"exponential\" or a list of delays of up to a year each, such as "
                      "[5, 30, \"2m\"]");
    }
}

static void read_policy(struct fields *fields, struct retry_policy *policy)
{
    fields->settings = retry_settings; /* a job's own policy has the same limits */
    policy->max_attempts = setting_int_or(fields, "max_attempts", policy->max_attempts);
    read_backoff(fields, policy);
    policy->jitter = setting_real_or(fields, "jitter", policy->jitter);
    policy->within_ms = setting_int_or(fields, "within", policy->within_ms);
    fields_close(fields);
}

const char *retry_read(struct fields *parent, struct retry_policy *policy)
{
    struct slice json = fields_raw(parent, "retry", RETRY_MAX_SIZE);
    struct fields fields;

    if (json_kind(json) == JSON_KIND_NULL)
        return NULL;
    fields_open_child(&fields, parent, "retry");
    read_policy(&fields, policy);
    return fields.present_count == 0 ? NULL : arena_text(parent->arena, json);
}

struct retry_policy retry_override(struct arena *arena, const struct retry_policy *base,
                                   const char *json)
{
    struct retry_policy policy = *base;
    struct err err = { .rc = RC_OK };
    struct slice value = NO_SLICE;
    struct fields fields;

    if (json == NULL || json_check(slice_of(json), &value, &err) != RC_OK)
        return policy;
    fields_open(&fields, arena, value, "", &err);
    read_policy(&fields, &policy);
    return err.rc == RC_OK ? policy : *base;
}

int64_t retry_wait_ms(const struct retry_policy *policy, int64_t attempt, uint64_t random)
{
    int64_t wait_ms = policy->waits_ms[min_size((size_t)attempt, policy->wait_count) - 1];
    uint64_t max_extra_ms = (uint64_t)((double)wait_ms * policy->jitter);

    return wait_ms + (int64_t)(random % (max_extra_ms + 1));
}
