#include "messages/cost/budgets.h"

#include "base/text/text.h"
#include "core/api/metrics.h"
#include "messages/cost/days.h"
#include "messages/cost/prices.h"
#include "messages/messages.h"

#define MAX_FEN INT64_C(1000000000000)
#define WARNING_PERCENT 80
#define PERCENT 100

const char *const budget_period_names[BUDGET_PERIOD_COUNT] = {
    [BUDGET_DAILY] = "day",
    [BUDGET_MONTHLY] = "month",
};

const struct setting budget_settings[] = {
    { "kind", "The kind of text that the budget covers. Without it, it covers all but codes.",
      SETTING_CHOICE(message_kind_names, KIND_COUNT) },
    { "max", "The most that those texts may cost in the period, in fen.",
      SETTING_INT(0, MAX_FEN, NO_DEFAULT) },
    { "per", "The period, by the calendar.", SETTING_CHOICE(budget_period_names, NO_DEFAULT) },
    { 0 },
};

static void read_budget(struct fields *entry, void *context)
{
    struct list *budgets = context;
    struct budget *budget = arena_alloc(entry->arena, sizeof *budget);

    budget->kind = setting_int(entry, "kind");
    budget->max_fen = setting_int(entry, "max");
    budget->per = setting_int(entry, "per");
    fields_require(entry, "max");
    fields_require(entry, "per");
    LIST_EACH (struct budget, other, budgets) {
        if (other->kind == budget->kind && other->per == budget->per)
            fields_refuse(entry, "per", "is the same as in an earlier budget of this kind");
    }
    list_append(budgets, budget);
}

struct list budgets_read(struct fields *section)
{
    struct list budgets = list_in(section->arena);

    fields_each(section, "budgets", read_budget, &budgets);
    return budgets;
}

const char *budget_kind_name(const struct budget *budget)
{
    return budget->kind == KIND_COUNT ? NULL : message_kind_names[budget->kind];
}

/* A campaign that uses up the general budget must not stop customers from signing in. */
static bool covers(const struct budget *budget, enum message_kind kind)
{
    return budget->kind == KIND_COUNT ? kind != KIND_CODE : budget->kind == kind;
}

int64_t budget_spent(const struct budget *budget, const struct spending *spending)
{
    const int64_t *by_kind = budget->per == BUDGET_DAILY ? spending->today : spending->this_month;
    int64_t spent = 0;

    for (enum message_kind kind = 0; kind < KIND_COUNT; kind++)
        spent += covers(budget, kind) ? by_kind[kind] : 0;
    return spent;
}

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
                        const char *type, const char *news)
{
    struct arena *arena = check->txn->arena;
    const char *kind = budget_kind_name(budget);
    const char *name =
        arena_printf(arena, "The budget of %" PRId64 " fen a %s for %ss", budget->max_fen,
                     budget_period_names[budget->per], text_or(kind, "notices and promotion"));
    struct alert_draft draft = {
        .cause = { check->tenant, type, name },
        .subject = "usage",
        .detail = arena_printf(arena, "%s %s", name, news),
        .lasts_ms = max_i64(1, budget_renews_in_ms(check, budget)),
    };

    alerts_raise(check->messages->node->alerts, check->txn, draft);
}

static void report_spent(struct budget_check *check, const struct budget *budget)
{
    if (check->reported != budget) {
        raise_alert(check, budget, "budget_spent",
                    "is used up. Those texts wait for the next period, or until you raise it.");
    }
    check->reported = budget;
}

static void report_progress(struct budget_check *check, const struct budget *budget, int64_t added)
{
    int64_t max = budget->max_fen * MILLIFEN_PER_FEN;
    int64_t warning = max / PERCENT * WARNING_PERCENT;
    int64_t spent = budget_spent(budget, &check->spending);

    if (spent >= warning && spent - added < warning)
        raise_alert(check, budget, "budget_low", "is 80% used.");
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
        if (covers(budget, charge->kind) &&
            budget_spent(budget, &check->spending) + cost > budget->max_fen * MILLIFEN_PER_FEN) {
            report_spent(check, budget);
            return budget;
        }
    }

    check->spending.today[charge->kind] += cost;
    check->spending.this_month[charge->kind] += cost;
    LIST_EACH (struct budget, budget, budgets) {
        if (covers(budget, charge->kind))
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
