#include "messages/caps.h"

#include "jobs/jobs.h"

/* What a tally of this sort must remember for all its caps. Zeros if it has none. */
static struct window reach_of(const struct list *limits, int sort)
{
    struct window reach = { 0, 0 };

    LIST_EACH (struct cap, cap, limits) {
        if (cap->sort == sort) {
            reach.most = max_i64(reach.most, cap->window.most);
            reach.period_ms = max_i64(reach.period_ms, cap->window.period_ms);
        }
    }
    return reach;
}

static bool covers(const struct message *message, int sort)
{
    return message->channel == CHANNEL_SMS &&
           (sort == TALLY_ANY_KIND || sort == (int)message->kind);
}

struct caps caps_open(const struct message_settings *settings, struct txn *txn,
                      const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct cap, cap, &settings->caps) {
        LIST_EACH (struct message, message, messages) {
            if (covers(message, cap->sort))
                list_append(&names, tally_name(txn->arena, message, cap->sort));
        }
    }
    return (struct caps){ &settings->caps, txn, tallies_lock(txn, &names), list_in(txn->arena) };
}

static struct tally *tally_of(const struct caps *caps, const struct message *message, int sort)
{
    return map_get(&caps->tallies, slice_of(tally_name(caps->txn->arena, message, sort)));
}

static const char *describe(struct arena *arena, const struct cap *cap)
{
    struct buf text = buf_in(arena);

    buf_printf(&text, "the phone has reached its cap of %" PRId64 " %s%s in ", cap->window.most,
               cap->sort == TALLY_ANY_KIND ? "text" : message_kind_names[cap->sort],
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
        if (!covers(message, cap->sort))
            continue;

        int64_t full_ms =
            tally_wait_ms(tally_of(caps, message, cap->sort), cap->window, txn->now_ms);

        if (full_ms > *wait_ms) {
            *wait_ms = full_ms;
            longest = cap;
        }
    }
    if (longest != NULL)
        return describe(txn->arena, longest);

    for (int sort = 0; sort <= TALLY_ANY_KIND; sort++) {
        struct window reach = reach_of(caps->limits, sort);

        if (reach.most > 0 && covers(message, sort)) {
            struct tally *tally = tally_of(caps, message, sort);

            tally_add(tally, moment_of(txn), reach);
            list_append(&caps->changed, tally->name);
        }
    }
    return NULL;
}

void caps_close(struct caps *caps)
{
    tallies_write(caps->txn, &caps->tallies, &caps->changed);
}
