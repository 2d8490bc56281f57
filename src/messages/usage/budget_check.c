#include "messages/usage/budget_check.h"

#include "base/text/text.h"
#include "core/api/metrics.h"
#include "messages/cost/days.h"
#include "messages/cost/prices.h"

#define BUDGET_NAME "The budget of %" PRId64 " fen a %s for %s"

#define WARNING_PERCENT 80
#define PERCENT 100

struct budget_check budget_check_open(const struct messages *messages, struct txn *txn,
                                      const char *tenant)
{
    struct budget_check check = {
        .messages = messages,
        .txn = txn,
        .tenant = tenant,
        .today = day_at(messages->settings->timezone, txn->date_ms),
    };

    if (messages->settings->budgets.count > 0)
        check.spending = usage_spending(txn, tenant, check.today);
    return check;
}

int64_t budget_renews_in_ms(const struct budget_check *check, const struct budget *budget)
{
    int64_t next_day =
        budget->per == BUDGET_DAILY ? check->today + 1 : first_day_of_next_month(check->today);

    return day_start_ms(check->messages->settings->timezone, next_day) - check->txn->date_ms;
}

/* The alert lasts for the period. A budget that is raised meanwhile gets alerts of its own. */
static void raise_alert(const struct budget_check *check, const struct budget *budget,
                        bool is_spent)
{
    struct arena *arena = check->txn->arena;
    const char *kind = budget_kind_name(budget);
    const char *kinds = kind == NULL ? "notices and promotions" : arena_printf(arena, "%ss", kind);
    const char *period = budget_period_names[budget->per];
    const char *name = arena_printf(arena, BUDGET_NAME, budget->max_fen, period, kinds);
    struct alert_draft draft = {
        .cause = { check->tenant, is_spent ? "budget_spent" : "budget_low", name },
        .subject = "usage",
        .detail =
            arena_printf(arena,
                         is_spent ? BUDGET_NAME " has too little left for a text. Such texts wait "
                                                "for the next period, or until you raise it."
                                  : BUDGET_NAME " is 80%% used.",
                         budget->max_fen, period, kinds),
        .lasts_ms = max_i64(1, budget_renews_in_ms(check, budget)),
    };

    alerts_raise(check->messages->node->alerts, check->txn, draft);
}

static void report_spent(struct budget_check *check, const struct budget *budget)
{
    if (check->reported != budget)
        raise_alert(check, budget, true);
    check->reported = budget;
}

static void report_progress(struct budget_check *check, const struct budget *budget, int64_t added)
{
    int64_t max = budget->max_fen * MILLIFEN_PER_FEN;
    int64_t warning = max / PERCENT * WARNING_PERCENT;
    int64_t spent = budget_spent(budget, &check->spending);

    if (spent >= warning && spent - added < warning)
        raise_alert(check, budget, false);
    if (spent == max)
        report_spent(check, budget);
}

const struct budget *budget_check_spend(struct budget_check *check, const struct charge *charge)
{
    const struct list *budgets = &check->messages->settings->budgets;
    int64_t cost = charge->usage.millifen;

    if (cost == 0)
        return NULL;

    LIST_EACH (struct budget, budget, budgets) {
        if (budget_covers(budget, charge->kind) &&
            budget_spent(budget, &check->spending) + cost > budget->max_fen * MILLIFEN_PER_FEN) {
            report_spent(check, budget);
            return budget;
        }
    }

    check->spending.today[charge->kind] += cost;
    check->spending.this_month[charge->kind] += cost;
    LIST_EACH (struct budget, budget, budgets) {
        if (budget_covers(budget, charge->kind))
            report_progress(check, budget, cost);
    }
    return NULL;
}

static void write_budget_metrics(struct buf *out, const struct list *budgets, const char *tenant,
                                 const struct spending *spending)
{
    LIST_EACH (struct budget, budget, budgets) {
        metrics_put(out, "bida_budget_left_fen",
                    LABELS("tenant", tenant, "kind", text_or(budget_kind_name(budget), ""), "per",
                           budget_period_names[budget->per]),
                    fen_of(budget->max_fen * MILLIFEN_PER_FEN - budget_spent(budget, spending)));
    }
}

void budgets_write_metrics(const struct messages *messages, struct txn *txn, struct buf *out)
{
    const struct list *tenants = messages->node->tenants;
    int64_t today = day_at(messages->settings->timezone, txn->date_ms);
    struct buf budget_lines = buf_in(txn->arena);

    metrics_describe(out, "bida_month_cost_fen", "gauge", "What this month's texts have cost.");
    LIST_EACH (const char, tenant, tenants) {
        struct spending spending = usage_spending(txn, tenant, today);

        for (enum message_kind kind = 0; kind < KIND_COUNT; kind++) {
            metrics_put(out, "bida_month_cost_fen",
                        LABELS("tenant", tenant, "kind", message_kind_names[kind]),
                        fen_of(spending.this_month[kind]));
        }
        write_budget_metrics(&budget_lines, &messages->settings->budgets, tenant, &spending);
    }
    metrics_describe(out, "bida_budget_left_fen", "gauge", "What is left of each budget.");
    buf_add_text(out, buf_text(&budget_lines));
}
