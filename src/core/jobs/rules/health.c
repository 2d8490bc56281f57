#include "core/jobs/rules/health.h"

#include "base/buf.h"
#include "base/text/text.h"

#define COUNTED_MAX_SIZE 1000

#define FIRST_PROBE_MS SECOND_MS

/* Items that have never failed are probed this many times as often, because some of them may be
 * good and each of them is tried only once in this way. */
#define UNTRIED_PROBE_FACTOR 5

#define FIRST_WINDOW 2
#define WINDOW_DOUBLINGS 13 /* enough to exceed the highest concurrency */

/* A restart or a per-second limit is over before anyone could act, so it raises no alert. */
#define ALARMING_OUTAGE_MS (5 * SECOND_MS)
#define ALARMING_THROTTLE_MS MINUTE_MS

const char *const health_state_names[HEALTH_STATE_COUNT] = {
    [HEALTH_UP] = "up",
    [HEALTH_RESTING] = "resting",
    [HEALTH_THROTTLED] = "throttled",
    [HEALTH_PAUSED] = "paused",
};

const struct setting breaker_settings[] = {
    { "failures",
      "The number of failures in a row after which bida treats the destination as down.",
      SETTING_INT(1, 1000000, BREAKER_FAILURES) },
    { "rest", "The longest wait between probes of a destination that is down.",
      SETTING_DURATION(1, DAY_MS, BREAKER_REST_MS) },
    { "pause",
      "The wait between probes of a provider that has no credit or refuses your account. With "
      "null, the pause lasts until a person resumes the provider.",
      SETTING_DURATION(1, DAY_MS, BREAKER_PAUSE_MS), .null_is_unlimited = true },
    { 0 },
};

struct breaker breaker_read(struct fields *entry, bool has_account)
{
    struct breaker breaker = BREAKER_DEFAULT;
    struct fields section;

    fields_open_child(&section, entry, "breaker");
    breaker.failures = setting_int(&section, "failures");
    breaker.rest_ms = setting_int(&section, "rest");
    if (has_account)
        breaker.pause_ms = setting_int(&section, "pause");
    fields_close(&section);
    return breaker;
}

/* Most outages are short, so the waits start short. Each equals all earlier ones together. */
static int64_t probe_wait_ms(const struct health *health, int64_t now_ms)
{
    if (health->state == HEALTH_PAUSED && !health->is_presumed)
        return health->rest_ms;
    return min_i64(max_i64(now_ms - health->changed_at, FIRST_PROBE_MS), health->rest_ms);
}

/* This is the only function that starts a new epoch. */
static void move(struct health *health, enum health_state to, struct verdict cause, int64_t rest_ms,
                 int64_t now_ms)
{
    if (health->state != to)
        health->changed_at = now_ms;
    health->state = to;
    health->epoch++;
    health->is_presumed = cause.class != CLASS_NONE && cause.blame != BLAME_ACCOUNT &&
                          cause.blame != BLAME_UNREACHABLE;
    health->rest_ms = rest_ms;
    health->probe_at = now_ms + probe_wait_ms(health, now_ms);
    health->error_class = cause.class;
    health->error = cause.error;
}

static void forget_failures(struct health *health)
{
    health->failures = 0;
    health->counted = NULL;
    health->failed_priority = 0;
}

static bool note_working(struct health *health, int64_t now_ms)
{
    bool has_changed = health->state != HEALTH_UP || health->failures > 0;

    if (health->state != HEALTH_UP)
        health_resume(health, now_ms);
    forget_failures(health);
    return has_changed;
}

static void note_account_failure(struct health *health, const struct breaker *breaker,
                                 struct verdict verdict, int64_t now_ms)
{
    if (verdict.class != CLASS_RATE_LIMITED) {
        move(health, HEALTH_PAUSED, verdict, breaker->pause_ms, now_ms);
        return;
    }
    move(health, HEALTH_THROTTLED, verdict, breaker->rest_ms, now_ms);
    health->probe_at = max_i64(health->probe_at, now_ms + verdict.retry_after_ms);
}

static enum health_state state_after(const struct verdict *verdict)
{
    if (verdict->blame == BLAME_ODD_REFUSAL)
        return HEALTH_PAUSED;
    return verdict->class == CLASS_RATE_LIMITED ? HEALTH_THROTTLED : HEALTH_RESTING;
}

/* Adds a mark to `counted`, and returns whether it is new. The kinds of mark are stored. */
static bool add_mark(struct health *health, struct arena *arena, const char *kind, int64_t value)
{
    const char *marks = text_or(health->counted, "");
    const char *mark = arena_printf(arena, " %s%" PRId64 ";", kind, value);

    if (strstr(marks, mark) != NULL)
        return false;
    if (strlen(marks) < COUNTED_MAX_SIZE)
        health->counted = arena_printf(arena, "%s%s", marks, mark);
    return true;
}

/* Returns whether a failure is new evidence of an outage. If so, it is marked as counted. */
static bool is_evidence(struct health *health, const struct observation *observation,
                        struct arena *arena)
{
    const struct item_traits *item = &observation->item;
    enum blame blame = observation->verdict.blame;

    /* An item that has failed before, while the destination was up, is probably at fault itself. */
    if (verdict_was_tried(&observation->verdict) && !item->is_first_attempt)
        return false;

    struct health marked = *health;
    bool is_different = add_mark(&marked, arena, "", item->id);

    if (blame == BLAME_ODD_REFUSAL) {
        is_different = is_different && add_mark(&marked, arena, "wording", item->content) &&
                       add_mark(&marked, arena, "recipient", item->recipient);
    }
    if (!is_different && blame != BLAME_UNREACHABLE && blame != BLAME_UNAVAILABLE)
        return false;
    if (observation->is_of_host && blame != BLAME_UNREACHABLE &&
        !add_mark(&marked, arena, "path", item->path))
        return false;
    health->counted = marked.counted;
    return true;
}

/* The wait may be meant for one recipient, so other items are still probed now and then. */
static void obey_retry_after(struct health *health, const struct verdict *verdict, int64_t now_ms)
{
    if (verdict->class != CLASS_RATE_LIMITED || verdict->retry_after_ms == 0)
        return;
    health->probe_at = max_i64(health->probe_at, now_ms + verdict->retry_after_ms);
    health->untried_probe_at = now_ms + min_i64(verdict->retry_after_ms, health->rest_ms);
}

static bool count_failure(struct health *health, const struct breaker *breaker,
                          const struct observation *observation, struct moment at)
{
    int64_t priority = observation->item.priority;

    if (!is_evidence(health, observation, at.arena))
        return false;

    health->failed_priority =
        health->failures++ == 0 ? priority : min_i64(health->failed_priority, priority);
    if (health->failures >= breaker->failures) {
        move(health, state_after(&observation->verdict), observation->verdict, breaker->rest_ms,
             at.now_ms);
        health->untried_probe_at = at.now_ms;
        obey_retry_after(health, &observation->verdict, at.now_ms);
    }
    return true;
}

/* The times of the next probes were already set when this probe began. */
static void note_failed_probe(struct health *health, const struct breaker *breaker,
                              const struct observation *observation)
{
    const struct verdict *verdict = &observation->verdict;

    health->failed_priority = min_i64(health->failed_priority, observation->item.priority);
    if (health->state == HEALTH_PAUSED)
        return;
    health->state = state_after(verdict);
    health->is_presumed = verdict->blame != BLAME_UNREACHABLE;
    health->rest_ms = breaker->rest_ms;
    health->error_class = verdict->class;
    health->error = verdict->error;
}

bool health_observe(struct health *health, const struct breaker *breaker,
                    const struct observation *observation, struct moment at)
{
    struct verdict verdict = observation->verdict;
    bool is_paused = health->state == HEALTH_PAUSED;

    if (observation->epoch != health->epoch)
        return false;
    if (verdict.class == CLASS_NONE)
        return note_working(health, at.now_ms);

    if (verdict.blame == BLAME_ACCOUNT) {
        /* A rate limit does not show that the account has credit again. */
        if (is_paused && verdict.class == CLASS_RATE_LIMITED)
            return false;
        note_account_failure(health, breaker, verdict, at.now_ms);
        return true;
    }

    /* A vendor may check the number or the text first, so only a success ends a pause. */
    if (verdict.blame == BLAME_ITEM)
        return !is_paused && note_working(health, at.now_ms);
    if (health->state == HEALTH_UP)
        return count_failure(health, breaker, observation, at);
    if (verdict.blame == BLAME_ODD_REFUSAL && !is_paused)
        return note_working(health, at.now_ms);

    note_failed_probe(health, breaker, observation);
    obey_retry_after(health, &verdict, at.now_ms);
    return true;
}

void health_add_counted_ids(const struct health *health, struct list *ids)
{
    for (const char *at = text_or(health->counted, ""); *at == ' '; at = strchr(at, ';') + 1) {
        int64_t *id = arena_alloc(ids->arena, sizeof *id);

        if (text_to_int(slice_between(at + 1, strchr(at, ';')), id))
            list_append(ids, id);
    }
}

enum probe health_probe_for(const struct health *health, int64_t priority, bool is_untried,
                            int64_t now_ms)
{
    if (health->is_presumed && priority < health->failed_priority)
        return PROBE_URGENT;
    if (health->is_presumed && is_untried && health->untried_probe_at <= now_ms)
        return PROBE_UNTRIED;
    return health->probe_at <= now_ms ? PROBE_REGULAR : PROBE_NONE;
}

void health_start_probe(struct health *health, enum probe probe, int64_t now_ms)
{
    if (probe == PROBE_REGULAR)
        health->probe_at = now_ms + probe_wait_ms(health, now_ms);
    else if (probe == PROBE_UNTRIED)
        health->untried_probe_at =
            now_ms + min_i64(probe_wait_ms(health, now_ms), health->rest_ms / UNTRIED_PROBE_FACTOR);
}

int64_t health_next_probe_at(const struct health *health)
{
    return health->is_presumed ? min_i64(health->probe_at, health->untried_probe_at)
                               : health->probe_at;
}

int64_t health_window_step_ms(const struct breaker *breaker)
{
    return min_i64(SECOND_MS, breaker->rest_ms);
}

int64_t health_window(const struct health *health, const struct breaker *breaker, int64_t now_ms)
{
    if (breaker->failures == 0 || health->changed_at == 0 || health->rest_ms == UNLIMITED)
        return UNLIMITED;

    int64_t doublings = (now_ms - health->changed_at) / health_window_step_ms(breaker);

    /* A value far below zero means that the date has been set back. */
    if (doublings < -1 || doublings >= WINDOW_DOUBLINGS)
        return UNLIMITED;
    return (int64_t)FIRST_WINDOW << max_i64(0, doublings);
}

bool health_is_alarming(const struct health *health, const struct breaker *breaker, int64_t now_ms)
{
    switch (health->state) {
    case HEALTH_RESTING:
        return now_ms - health->changed_at >= min_i64(ALARMING_OUTAGE_MS, breaker->rest_ms);
    case HEALTH_THROTTLED:
        return health->probe_at - health->changed_at >= ALARMING_THROTTLE_MS;
    case HEALTH_PAUSED:
        return health->error_class != CLASS_NONE;
    default:
        return false;
    }
}

void health_pause(struct health *health, const char *reason, int64_t now_ms)
{
    move(health, HEALTH_PAUSED, (struct verdict){ .error = reason }, UNLIMITED, now_ms);
}

void health_resume(struct health *health, int64_t now_ms)
{
    bool was_failing = health->error_class != CLASS_NONE;

    move(health, HEALTH_UP, (struct verdict){ .class = CLASS_NONE }, was_failing ? 0 : UNLIMITED,
         now_ms);
    forget_failures(health);
}
