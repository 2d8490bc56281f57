/* budget_check.h - keeps texts within their budgets, and reports on those. Engine threads only. */
#ifndef MESSAGES_USAGE_BUDGET_CHECK_H
#define MESSAGES_USAGE_BUDGET_CHECK_H

#include "messages/messages.h"
#include "messages/usage/usage.h"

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
