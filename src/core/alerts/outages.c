#include "core/alerts/internal.h"

static const char *const type_suffixes[HEALTH_STATE_COUNT] = {
    [HEALTH_RESTING] = "down",
    [HEALTH_THROTTLED] = "throttled",
    [HEALTH_PAUSED] = "paused",
};

static struct alert_cause cause_of(struct arena *arena, const struct destination *destination,
                                   enum health_state state)
{
    const char *type = arena_printf(arena, "%s_%s", destination->kind, type_suffixes[state]);

    return (struct alert_cause){ destination->tenant, type, destination->name };
}

static const char *describe_pause(struct arena *arena, const struct destination *destination,
                                  const struct health *health)
{
    const char *trouble = health->is_presumed                    ? "refuses every message"
                          : health->error_class == CLASS_BALANCE ? "is out of credit"
                                                                 : "was refused access";

    return arena_printf(arena,
                        "The provider %s %s (%s: %s) and is paused. Messages go to the next "
                        "provider, or wait. When you have fixed it, run: bida providers resume %s",
                        destination->label, trouble, error_class_names[health->error_class],
                        health->error, destination->label);
}

static const char *describe(struct arena *arena, const struct destination *destination,
                            const struct health *health)
{
    if (health->state == HEALTH_PAUSED)
        return describe_pause(arena, destination, health);
    return arena_printf(arena,
                        "The %s %s is %s (%s). Work that depends on it waits, and continues "
                        "automatically when it recovers.",
                        destination->kind, destination->label,
                        health->state == HEALTH_THROTTLED ? "rate-limiting requests" : "down",
                        health->error);
}

void alerts_on_health_change(void *context, struct txn *txn, const struct destination *destination,
                             const struct health *health)
{
    if (destination->subject == NULL)
        return;

    if (health->state == HEALTH_UP) {
        for (enum health_state state = HEALTH_RESTING; state < HEALTH_STATE_COUNT; state++)
            alerts_resolve(txn, cause_of(txn->arena, destination, state));
    } else if (health_is_alarming(health, &destination->breaker, txn->now_ms)) {
        struct alert_draft draft = {
            .cause = cause_of(txn->arena, destination, health->state),
            .subject = destination->subject,
            .detail = describe(txn->arena, destination, health),

            /* The destination may never be tried again. A later failure raises a new alert. */
            .lasts_ms = health->state == HEALTH_PAUSED ? 0 : DAY_MS,
            .is_minor = destination->is_minor,
        };

        alerts_raise(context, txn, draft);
    }
}
