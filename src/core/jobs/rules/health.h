/* health.h - whether a destination can take work: its circuit breaker. Any thread may call it.
 *
 *   resting    it cannot be reached, or keeps failing
 *   throttled  it has reported a rate limit
 *   paused     it is out of credit or refuses the account, or a person paused it
 *
 * In each of these states work waits, and one item now and then is let through as a probe.
 *
 * An outage is only presumed if the items that failed may be to blame themselves. Three rules then
 * keep them from stopping the rest: a probe that fails goes to the back, an item that has never
 * failed has probes of its own, and work that is more urgent than all that failed does not wait. */
#ifndef CORE_JOBS_RULES_HEALTH_H
#define CORE_JOBS_RULES_HEALTH_H

#include "base/clock.h"
#include "base/json/setting.h"
#include "core/jobs/rules/job.h"

/* The numbers are stored. */
enum health_state {
    HEALTH_UP,
    HEALTH_RESTING,
    HEALTH_THROTTLED,
    HEALTH_PAUSED,
    HEALTH_STATE_COUNT,
};

extern const char *const health_state_names[HEALTH_STATE_COUNT];

struct breaker {
    int64_t failures; /* how many in a row mean an outage; 0 if none ever do */
    int64_t rest_ms;  /* the longest wait between probes */
    int64_t pause_ms; /* the same while the account is refused; may be UNLIMITED */
};

#define BREAKER_FAILURES 5
#define BREAKER_REST_MS (10 * SECOND_MS)
#define BREAKER_PAUSE_MS (5 * MINUTE_MS)
#define BREAKER_DEFAULT ((struct breaker){ BREAKER_FAILURES, BREAKER_REST_MS, BREAKER_PAUSE_MS })

extern const struct setting breaker_settings[];

/* Reads the object `breaker`. Its `pause` is read only for a destination that has an account. */
struct breaker breaker_read(struct fields *entry, bool has_account);

/* A struct of zeros describes a destination that is up. */
struct health {
    const char *name;
    enum health_state state;
    int64_t epoch; /* rises with each change of state */
    int64_t changed_at;
    int64_t rate_clock_us; /* rate.h */
    int64_t written_at;

    /* These describe the failures since the last sign that the destination works. */
    int64_t failures;
    const char *counted;     /* marks of what `failures` has counted, as in " 17;"; or NULL */
    int64_t failed_priority; /* the most urgent */

    /* These apply while the destination is not up. */
    bool is_presumed;
    int64_t rest_ms; /* the longest wait between probes; UNLIMITED stays after a pause by hand */
    int64_t probe_at;
    int64_t untried_probe_at;     /* for an item that has never failed */
    enum error_class error_class; /* CLASS_NONE if a person paused it */
    const char *error;
};

/* What tells one item's failure from another's. */
struct item_traits {
    int64_t id;
    int64_t priority;
    bool is_first_attempt;

    /* For a message, these are short hashes. */
    uint16_t content;
    uint16_t recipient;
    uint16_t path; /* of a webhook's URL */
};

/* What one attempt says about its destination. */
struct observation {
    int64_t epoch; /* the destination's, as the attempt began */
    struct verdict verdict;
    struct item_traits item;
    bool is_of_host; /* if so, one broken path of the host counts as one failure */
};

/* Returns whether the health changed. It ignores attempts that began before the state last changed:
 * a late success must not end a pause, and a late refusal must not undo a resume. */
bool health_observe(struct health *health, const struct breaker *breaker,
                    const struct observation *observation, struct moment at);

/* Appends the ids, each an int64_t, of the items whose failures have been counted. */
void health_add_counted_ids(const struct health *health, struct list *ids);

/* All nodes share the probe times, so the row must be locked to start a timed probe. */
enum probe {
    PROBE_NONE,
    PROBE_REGULAR,
    PROBE_UNTRIED,
    PROBE_URGENT, /* it may start at any time */
};

/* Returns the kind of probe as which an item may go to a destination that is not up. */
enum probe health_probe_for(const struct health *health, int64_t priority, bool is_untried,
                            int64_t now_ms);
void health_start_probe(struct health *health, enum probe probe, int64_t now_ms);

int64_t health_next_probe_at(const struct health *health);

/* How many attempts may be in flight. It starts small after an outage and doubles each second, so
 * that the backlog does not knock the destination down again. A pause by hand is no outage. */
int64_t health_window(const struct health *health, const struct breaker *breaker, int64_t now_ms);
int64_t health_window_step_ms(const struct breaker *breaker);

/* Whether it has been down for long enough that a person should hear of it. */
bool health_is_alarming(const struct health *health, const struct breaker *breaker, int64_t now_ms);

/* A person pauses or resumes the destination. Such a pause is never probed. */
void health_pause(struct health *health, const char *reason, int64_t now_ms);
void health_resume(struct health *health, int64_t now_ms);

#endif
