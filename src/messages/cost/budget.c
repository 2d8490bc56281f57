#include "messages/cost/budget.h"

#define MAX_FEN INT64_C(1000000000000)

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
bool budget_covers(const struct budget *budget, enum message_kind kind)
{
    return budget->kind == KIND_COUNT ? kind != KIND_CODE : budget->kind == kind;
}

int64_t budget_spent(const struct budget *budget, const struct spending *spending)
{
    const int64_t *by_kind = budget->per == BUDGET_DAILY ? spending->today : spending->this_month;
    int64_t spent = 0;

    for (enum message_kind kind = 0; kind < KIND_COUNT; kind++)
        spent += budget_covers(budget, kind) ? by_kind[kind] : 0;
    return spent;
}
