/* budgets.h - limits on what each tenant's texts may cost in a day or a month. The functions that
 * take a transaction or a struct budget_check are for engine threads, and the rest for any. */
#ifndef MESSAGES_COST_BUDGETS_H
#define MESSAGES_COST_BUDGETS_H

#include "base/json/setting.h"
#include "messages/cost/usage.h"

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

/* This checks the attempts of one dispatch. The caller has locked the tenant's queue, so no other
 * node can spend meanwhile. */
struct budget_check {
    const struct messages *messages;
    struct txn *txn;
    const char *tenant;
    int64_t today;
    struct spending spending;
    const struct budget *reported; /* Its alert has been raised in this dispatch. */
};

struct budget_check budget_check_open(const struct messages *messages, struct txn *txn,
                                      const char *tenant);

/* Counts the charge, and returns NULL. If it would pass a budget, returns that budget instead. It
 * raises the alerts in both cases. */
const struct budget *budget_check_spend(struct budget_check *check, const struct charge *charge);

/* Returns how long it is until the budget's next period. */
int64_t budget_renews_in_ms(const struct budget_check *check, const struct budget *budget);

void budgets_write_metrics(const struct messages *messages, struct txn *txn, struct buf *out);

#endif
