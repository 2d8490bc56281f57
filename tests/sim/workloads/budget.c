/* Each text costs one fen, and promotions may have a monthly budget. */
#include "workloads/messages.h"

static int64_t max_fen;

void budget_configure(void)
{
    max_fen = random_percent(40) ? random_between(1, plan.size / 2) : 0;
    if (max_fen > 0)
        settings_add("  budgets: [{kind: promotion, max: %" PRId64 ", per: month}]", max_fen);
}

bool budget_is_set(void)
{
    return max_fen > 0;
}

static int64_t cost_of_promotions(const char *first_day, const char *last_day)
{
    struct slice usage = get(TEXT("/v1/usage?by=kind&from=%s&to=%s", first_day, last_day));
    struct json_walk walk = json_walk(json_at(usage, "/items"));

    while (json_next(&walk)) {
        if (is_at(walk.value, "/kind", "promotion"))
            return int_at(walk.value, "/cost");
    }
    return 0;
}

void budget_check(const struct list *messages)
{
    int64_t taken = 0;

    LIST_EACH (struct sent_message, message, messages) {
        if (!message->is_email && text_is(message->kind, "promotion"))
            taken += message->times_taken;
    }

    /* A step of the date may have moved some into other months. */
    int64_t charged = cost_of_promotions("1970-01-01", "2100-01-01");
    int64_t in_march = cost_of_promotions("2027-03-01", "2027-03-31");

    EXPECT(taken <= charged,
           "the vendors have taken %" PRId64 " promotions, but usage has %" PRId64, taken, charged);
    EXPECT(max_fen == 0 || in_march <= max_fen,
           "promotions have cost %" PRId64 " fen, past the budget of %" PRId64, in_march, max_fen);
}
