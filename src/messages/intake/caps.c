#include "messages/intake/intake.h"

#include "core/jobs/jobs.h"
#include "core/jobs/rules/history.h"
#include "messages/messages.h"

/* The sort of tally in which a cap counts a message, or -1 if it does not. A cap without a kind
 * counts codes apart, so that a day's notices cannot use up a customer's logins. */
static int sort_for(const struct cap *cap, const struct message *message)
{
    if (!channel_of(message)->is_capped)
        return -1;
    if (cap->sort != WINDOW_COUNTER_ANY_KIND)
        return cap->sort == (int)message->kind ? cap->sort : -1;
    return message->kind == KIND_CODE ? KIND_CODE : WINDOW_COUNTER_ANY_KIND;
}

/* What the message's tally of this sort must remember for all its caps. Zeros if it has none. */
static struct window reach_of(const struct list *limits, const struct message *message, int sort)
{
    struct window reach = { 0, 0 };

    LIST_EACH (struct cap, cap, limits) {
        if (sort_for(cap, message) == sort) {
            reach.most = max_i64(reach.most, cap->window.most);
            reach.period_ms = max_i64(reach.period_ms, cap->window.period_ms);
        }
    }
    return reach;
}

struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct cap, cap, &settings->caps) {
        LIST_EACH (struct message, message, messages) {
            if (sort_for(cap, message) >= 0)
                list_append(&names,
                            window_counter_name(txn->arena, message, sort_for(cap, message)));
        }
    }
    return (struct caps){ &settings->caps, txn, window_counters_lock(txn, &names),
                          list_in(txn->arena) };
}

static struct window_counter *window_counter_of(const struct caps *caps,
                                                const struct message *message, int sort)
{
    return map_get(&caps->window_counters,
                   slice_of(window_counter_name(caps->txn->arena, message, sort)));
}

static const char *describe(struct arena *arena, const struct cap *cap, int sort)
{
    struct buf text = buf_in(arena);

    buf_printf(&text, "the phone has reached its cap of %" PRId64 " %s%s in ", cap->window.most,
               sort == WINDOW_COUNTER_ANY_KIND ? "text" : message_kind_names[sort],
               cap->window.most == 1 ? "" : "s");
    duration_format(&text, cap->window.period_ms);
    return buf_text(&text);
}

const char *caps_admit(struct caps *caps, const struct message *message, int64_t *wait_ms)
{
    struct txn *txn = caps->txn;
    const struct cap *longest = NULL;

    *wait_ms = 0;
    LIST_EACH (struct cap, cap, caps->limits) {
        if (sort_for(cap, message) < 0)
            continue;

        int64_t full_ms = window_counter_wait_ms(
            window_counter_of(caps, message, sort_for(cap, message)), cap->window, txn->now_ms);

        if (full_ms > *wait_ms) {
            *wait_ms = full_ms;
            longest = cap;
        }
    }
    if (longest != NULL)
        return describe(txn->arena, longest, sort_for(longest, message));

    for (int sort = 0; sort <= WINDOW_COUNTER_ANY_KIND; sort++) {
        struct window reach = reach_of(caps->limits, message, sort);

        if (reach.most > 0) {
            struct window_counter *window_counter = window_counter_of(caps, message, sort);

            window_counter_add(window_counter, moment_of(txn), reach);
            list_append(&caps->changed, window_counter->name);
        }
    }
    return NULL;
}

void caps_close(struct caps *caps)
{
    window_counters_write(caps->txn, &caps->window_counters, &caps->changed);
}

/* It was counted when it was posted or last retried, and that text was never sent. */
static void take_back(struct caps *caps, const struct message *message)
{
    const struct job *job = message->job;
    int64_t counted_at =
        history_has_retry(caps->txn->arena, job) ? job->first_due_at : job->created_at;

    if ((job->flags & JOB_IS_TURNED_AWAY) != 0)
        return;

    for (int sort = 0; sort <= WINDOW_COUNTER_ANY_KIND; sort++) {
        if (reach_of(caps->limits, message, sort).most > 0)
            window_counter_remove(window_counter_of(caps, message, sort), caps->txn->arena,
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
        take_back(&caps, message);
        if (caps_admit(&caps, message, &wait_ms) == NULL)
            list_append(&admitted, message->job);
    }
    if (!is_dry_run)
        caps_close(&caps);
    return admitted;
}
