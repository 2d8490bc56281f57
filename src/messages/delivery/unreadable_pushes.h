/* unreadable_pushes.h - tells the shop when a vendor pushes something that bida cannot read. Only
 * the vendor sees the answer, and what was pushed may have been an opt-out.
 *
 * `tenant` is NULL for a hook that tenants share. The names must outlive the request. */
#ifndef MESSAGES_DELIVERY_UNREADABLE_PUSHES_H
#define MESSAGES_DELIVERY_UNREADABLE_PUSHES_H

#include "core/alerts/alerts.h"

/* Counts the push, logs it without its contents and raises an alert. For engine threads. */
void unreadable_push_record(const struct alerts *alerts, struct txn *txn, const char *tenant,
                            const char *hook_name);

/* Call it at the end of a hook's `read` that has refused the request. The request then records the
 * push, and is refused afterwards with the same error. */
void unreadable_push_refuse(struct alerts *alerts, struct request *request, const char *tenant,
                            const char *hook_name);

void unreadable_pushes_write_metrics(struct txn *txn, struct buf *out);

#endif
