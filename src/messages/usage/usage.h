/* usage.h - how many texts each tenant has sent, and what they cost. Engine threads only, unless a
 * comment says otherwise.
 *
 * An attempt is charged in the commit that starts it, and refunded only if it is known to have
 * failed. The sums are kept by day, once for each way of grouping them. They name no recipient, and
 * so outlast pruning and erasure. */
#ifndef MESSAGES_USAGE_USAGE_H
#define MESSAGES_USAGE_USAGE_H

#include "core/engine/txn.h"
#include "messages/cost/budget.h"
#include "messages/providers/provider.h"

#define USAGE_KEPT_DAYS (5 * INT64_C(366))
#define USAGE_MAX_ITEMS 10000

/* The numbers are stored. Days have no rows of their own: they are summed from the kinds. */
enum usage_grouping {
    USAGE_BY_KIND,
    USAGE_BY_PROVIDER,
    USAGE_BY_TEMPLATE,
    USAGE_BY_BATCH,
    USAGE_BY_DAY,
    USAGE_GROUPING_COUNT,
};

extern const char *const usage_grouping_names[USAGE_GROUPING_COUNT];

/* Returns the charge for sending the message, with its present segments. Any thread may call it. */
struct charge charge_for(const struct message *message, const struct provider *provider,
                         int64_t day);

/* This collects charges, so that each row is written once. */
struct usage_changes {
    struct txn *txn;
    struct map rows_by_name;
    struct list rows;
};

struct usage_changes usage_changes_in(struct txn *txn);
void usage_add(struct usage_changes *changes, const struct charge *charge);
void usage_remove(struct usage_changes *changes, const struct charge *charge);
void usage_write(const struct usage_changes *changes);

/* Both days are included. */
struct usage_query {
    const char *tenant;
    enum usage_grouping by;
    int64_t first_day;
    int64_t last_day;
};

struct usage_item {
    const char *subject; /* It is NULL for the texts that have no template, or no batch. */
    struct usage usage;
};

/* Returns up to USAGE_MAX_ITEMS: days in their order, and anything else with the dearest first. */
struct list usage_list(struct txn *txn, struct usage_query query);
struct usage usage_total(struct txn *txn, struct usage_query query);

struct spending usage_spending(struct txn *txn, const char *tenant, int64_t today);

/* Deletes up to `limit` rows that are older than USAGE_KEPT_DAYS, and returns how many. */
size_t usage_prune(struct txn *txn, size_t limit);

struct audit_run;

/* Checks that every grouping gives the same totals. It runs on the auditor's thread. */
void usage_audit(void *self, struct audit_run *run);

#endif
