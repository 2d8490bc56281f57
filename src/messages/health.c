#include "messages/health.h"

#include "base/clock.h"

#define DEFAULT_FAILURES 5
#define MOST_FAILURES 1000000
#define DEFAULT_REST_MS (30 * SECOND_MS)
#define DEFAULT_PAUSE_MS (5 * MINUTE_MS)

/* A vendor's limit may be for the second or for the day, and its code does not always say. */
#define FIRST_THROTTLE_MS SECOND_MS
#define LONGEST_THROTTLE_MS (5 * MINUTE_MS)

const char *const provider_state_names[PROVIDER_STATE_COUNT] = {
    [PROVIDER_UP] = "up",
    [PROVIDER_RESTING] = "resting",
    [PROVIDER_THROTTLED] = "throttled",
    [PROVIDER_PAUSED] = "paused",
};

struct breaker breaker_read(struct fields *entry)
{
    struct breaker breaker;
    struct fields section;

    fields_open_child(&section, entry, "breaker");
    breaker.failures = fields_int(&section, "failures", 1, MOST_FAILURES, DEFAULT_FAILURES);
    breaker.rest_ms = fields_duration(&section, "rest", 1, DAY_MS, DEFAULT_REST_MS);
    breaker.pause_ms = fields_duration(&section, "pause", 1, DAY_MS, DEFAULT_PAUSE_MS);
    if (fields_is_null(&section, "pause"))
        breaker.pause_ms = UNLIMITED;
    fields_close(&section);
    return breaker;
}

static bool is_locked_out(enum error_class class)
{
    return class == CLASS_BALANCE || class == CLASS_AUTH;
}

bool observation_blames_account(const struct observation *observation)
{
    return is_locked_out(observation->verdict.class) || observation->is_account_throttled;
}

/* The one place where a provider's state changes. */
static void move(struct health *health, enum provider_state to, struct verdict cause,
                 int64_t rest_ms, int64_t now_ms)
{
    if (health->state != to)
        health->changed_at = now_ms;
    health->state = to;
    health->epoch++;
    health->failures = 0;
    health->rest_ms = rest_ms;
    health->probe_at = now_ms + rest_ms;
    health->error_class = cause.class;
    health->error = cause.error;
}

static int64_t throttle_ms(const struct health *health, const struct verdict *verdict)
{
    int64_t grown_ms = health->state == PROVIDER_THROTTLED
                           ? min_i64(2 * health->rest_ms, LONGEST_THROTTLE_MS)
                           : FIRST_THROTTLE_MS;

    return max_i64(grown_ms, verdict->retry_after_ms);
}

static bool count_failure(struct health *health, const struct breaker *breaker,
                          struct verdict verdict, int64_t now_ms)
{
    if (health->state == PROVIDER_RESTING)
        return false;
    if (++health->failures >= breaker->failures)
        move(health, PROVIDER_RESTING, verdict, breaker->rest_ms, now_ms);
    return true;
}

bool health_observe(struct health *health, const struct breaker *breaker,
                    const struct observation *observation, int64_t now_ms)
{
    struct verdict verdict = observation->verdict;

    if (observation->epoch != health->epoch)
        return false;

    if (is_locked_out(verdict.class)) {
        move(health, PROVIDER_PAUSED, verdict, breaker->pause_ms, now_ms);
        return true;
    }
    /* A vendor may check the number or the text first, so only a success shows that it has credit.
     */
    if (health->state == PROVIDER_PAUSED && verdict.class != CLASS_NONE)
        return false;
    if (observation->is_account_throttled) {
        move(health, PROVIDER_THROTTLED, verdict, throttle_ms(health, &verdict), now_ms);
        return true;
    }
    if (verdict.class == CLASS_TRANSIENT || verdict.class == CLASS_UNKNOWN)
        return count_failure(health, breaker, verdict, now_ms);

    /* Any other verdict, even a refusal of this message, is from a provider that works. */
    bool has_changed = health->state != PROVIDER_UP || health->failures > 0;

    if (health->state != PROVIDER_UP)
        health_resume(health, now_ms);
    health->failures = 0;
    return has_changed;
}

bool health_may_probe(const struct health *health, int64_t now_ms)
{
    return health->state != PROVIDER_UP && health->probe_at <= now_ms;
}

void health_start_probe(struct health *health, int64_t now_ms)
{
    health->probe_at = now_ms + health->rest_ms;
}

void health_pause(struct health *health, const char *reason, int64_t now_ms)
{
    move(health, PROVIDER_PAUSED, (struct verdict){ .error = reason }, UNLIMITED, now_ms);
}

void health_resume(struct health *health, int64_t now_ms)
{
    move(health, PROVIDER_UP, (struct verdict){ .class = CLASS_NONE }, 0, now_ms);
}
