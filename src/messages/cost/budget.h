/* budget.h - a limit on what each tenant's texts may cost in a day or a month. Pure; any thread. */
#ifndef MESSAGES_COST_BUDGET_H
#define MESSAGES_COST_BUDGET_H

#include "base/json/setting.h"
#include "messages/records/message.h"

/* These are a tenant's costs in millifen, by kind. */
struct spending {
    int64_t today[KIND_COUNT];
    int64_t this_month[KIND_COUNT];
};

enum budget_period {
    BUDGET_DAILY,
    BUDGET_MONTHLY,
    BUDGET_PERIOD_COUNT,
};

extern const char *const budget_period_names[BUDGET_PERIOD_COUNT];

struct budget {
    enum message_kind kind; /* KIND_COUNT stands for every kind except codes. */
    enum budget_period per;
    int64_t max_fen;
};

extern const struct setting budget_settings[];

/* Reads the list `budgets`. */
struct list budgets_read(struct fields *section);

/* Returns NULL for a budget that has no kind. */
const char *budget_kind_name(const struct budget *budget);

/* The result is in millifen. */
int64_t budget_spent(const struct budget *budget, const struct spending *spending);

bool budget_covers(const struct budget *budget, enum message_kind kind);

#endif
