#include "messages/intake/intake.h"

#include "core/jobs/jobs.h"
#include "core/jobs/rules/history.h"
#include "messages/messages.h"

/* Returns the category in which a cap counts a message, or -1 if it does not. A cap without a kind
 * counts codes apart, so that a day's notices cannot use up a customer's logins. */
static int category_for(const struct cap *cap, const struct message *message)
{
    if (!channel_of(message)->is_capped)
        return -1;
    if (cap->category != WINDOW_COUNTER_ANY_KIND)
        return cap->category == (int)message->kind ? cap->category : -1;
    return message->kind == KIND_CODE ? KIND_CODE : WINDOW_COUNTER_ANY_KIND;
}

/* Returns a window that covers all the caps of this category, or zeros if there are none. */
static struct window widest_window(const struct list *limits, const struct message *message,
                                   int category)
{
    struct window widest = { 0, 0 };

    LIST_EACH (struct cap, cap, limits) {
        if (category_for(cap, message) == category) {
            widest.max = max_i64(widest.max, cap->window.max);
            widest.period_ms = max_i64(widest.period_ms, cap->window.period_ms);
        }
    }
    return widest;
}

struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct cap, cap, &settings->caps) {
        LIST_EACH (struct message, message, messages) {
            if (category_for(cap, message) >= 0)
                list_append(&names,
                            window_counter_name(txn->arena, message, category_for(cap, message)));
        }
    }
    return (struct caps){ &settings->caps, txn, window_counters_lock(txn, &names),
                          list_in(txn->arena) };
}

static struct window_counter *window_counter_of(const struct caps *caps,
                                                const struct message *message, int category)
{
    return map_get(&caps->counters,
                   slice_of(window_counter_name(caps->txn->arena, message, category)));
}

static const char *describe(struct arena *arena, const struct cap *cap, int category)
{
    const char *noun =
        category == WINDOW_COUNTER_ANY_KIND ? "SMS message" : message_kind_names[category];

    return arena_printf(arena, "the phone has reached its cap of %" PRId64 " %s in %s",
                        cap->window.max,
                        arena_printf(arena, cap->window.max == 1 ? "%s" : "%ss", noun),
                        duration_text(arena, cap->window.period_ms));
}

const char *caps_admit(struct caps *caps, const struct message *message, int64_t *wait_ms)
{
    struct txn *txn = caps->txn;
    const struct cap *longest = NULL;

    *wait_ms = 0;
    LIST_EACH (struct cap, cap, caps->limits) {
        if (category_for(cap, message) < 0)
            continue;

        int64_t full_ms = window_counter_wait_ms(
            window_counter_of(caps, message, category_for(cap, message)), cap->window, txn->now_ms);

        if (full_ms > *wait_ms) {
            *wait_ms = full_ms;
            longest = cap;
        }
    }
    if (longest != NULL)
        return describe(txn->arena, longest, category_for(longest, message));

    for (int category = 0; category <= WINDOW_COUNTER_ANY_KIND; category++) {
        struct window widest = widest_window(caps->limits, message, category);

        if (widest.max > 0) {
            struct window_counter *counter = window_counter_of(caps, message, category);

            window_counter_add(counter, moment_of(txn), widest);
            list_append(&caps->changed, counter->name);
        }
    }
    return NULL;
}

void caps_close(struct caps *caps)
{
    window_counters_write(caps->txn, &caps->counters, &caps->changed);
}

/* The message was counted when it was posted or last retried, but it was never sent. */
static void uncount(struct caps *caps, const struct message *message)
{
    const struct job *job = message->job;
    int64_t counted_at =
        history_has_retry(caps->txn->arena, job) ? job->first_due_at : job->created_at;

    if ((job->flags & JOB_FAILED_BY_POLICY) != 0)
        return;

    for (int category = 0; category <= WINDOW_COUNTER_ANY_KIND; category++) {
        if (widest_window(caps->limits, message, category).max > 0)
            window_counter_remove(window_counter_of(caps, message, category), caps->txn->arena,
                                  counted_at);
    }
}

struct list caps_admit_retries(const struct message_settings *settings, struct txn *txn,
                               const struct list *retried, bool is_dry_run)
{
    struct caps caps = caps_open(settings, txn, retried);
    struct list admitted = list_in(txn->arena);
    int64_t wait_ms;

    LIST_EACH (struct message, message, retried) {
        uncount(&caps, message);
        if (caps_admit(&caps, message, &wait_ms) == NULL)
            list_append(&admitted, message->job);
    }
    if (!is_dry_run)
        caps_close(&caps);
    return admitted;
}
