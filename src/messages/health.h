/* health.h - whether a provider is fit to send, and the breaker that decides it. Pure; any thread.
 *
 *   resting    it kept failing, so messages go to another provider if there is one
 *   throttled  the vendor said that the account sends too much, so it gets nothing for a while
 *   paused     it is out of credit or was refused, or a person paused it, so it gets nothing
 *
 * In each of these states one message now and then is let through, as a probe. */
#ifndef MESSAGES_HEALTH_H
#define MESSAGES_HEALTH_H

#include "base/fields.h"
#include "outbound/verdict.h"

/* The numbers are stored. */
enum provider_state {
    PROVIDER_UP,
    PROVIDER_RESTING,
    PROVIDER_THROTTLED,
    PROVIDER_PAUSED,
    PROVIDER_STATE_COUNT,
};

extern const char *const provider_state_names[PROVIDER_STATE_COUNT];

struct breaker {
    int64_t failures; /* in a row, after which it rests */
    int64_t rest_ms;  /* between probes while it rests */
    int64_t pause_ms; /* between probes while it is paused; may be UNLIMITED */
};

/* Reads the object `breaker`. */
struct breaker breaker_read(struct fields *entry);

/* All zeros is a provider that is up. */
struct health {
    const char *name;
    enum provider_state state;
    int64_t epoch; /* rises with each change of state */
    int64_t failures;
    int64_t changed_at;
    int64_t rest_ms; /* between probes */
    int64_t probe_at;
    int64_t rate_clock_us;        /* rate.h */
    enum error_class error_class; /* why it is not up; CLASS_NONE if a person paused it */
    const char *error;
};

/* What one attempt says about its provider. */
struct observation {
    int64_t epoch; /* the provider's, as the attempt began */
    struct verdict verdict;
    bool is_account_throttled;
};

/* Whether the fault is the provider's as a whole, so that the message is not to blame. */
bool observation_blames_account(const struct observation *observation);

/* Returns whether the health changed. Sends that were in flight when the state last changed are old
 * news: a late success must not lift a pause, nor a late refusal undo a resume. */
bool health_observe(struct health *health, const struct breaker *breaker,
                    const struct observation *observation, int64_t now_ms);

bool health_may_probe(const struct health *health, int64_t now_ms);
void health_start_probe(struct health *health, int64_t now_ms);

/* By hand. Such a pause is never probed. */
void health_pause(struct health *health, const char *reason, int64_t now_ms);
void health_resume(struct health *health, int64_t now_ms);

#endif
