/* delivery.h - a message's way from its queue to its receipt. */
#ifndef MESSAGES_DELIVERY_DELIVERY_H
#define MESSAGES_DELIVERY_DELIVERY_H

#include "core/engine/txn.h"
#include "core/jobs/runner/attempt.h"
#include "core/jobs/runner/runner.h"
#include "messages/messages.h"
#include "messages/providers/provider.h"

/* dispatch.c: decides, for each message that is due, whether it goes now and through whom.
 * Engine threads only. */

/* The `start` of the channels' handler. Its context is the struct messages. */
void dispatch_start(void *context, struct runner *runner, struct txn *txn,
                    const struct list *started);

/* send.c: one attempt to hand a message to a provider. send_start is for an engine thread; the
 * attempt then runs without the store. */

/* The subject of the attempt. */
struct send {
    struct outgoing outgoing;
    bool has_fallback; /* as in its choice */
};

/* `model` may point into the transaction; the attempt takes copies. */
struct attempt *send_start(struct runner *runner, struct txn *txn, const struct message *message,
                           const struct outgoing *model, bool has_fallback);

/* The `is_stale` of the channels' handler. Its context is the struct messages. */
bool send_is_stale(void *context, const struct attempt *attempt);

/* receiver_keys.c: the key with which each receiver's webhooks are signed. It is derived from the
 * tenant, the URL and a secret of the store's, so no receiver can forge a webhook to another.
 * Engine threads only. */

/* The store's secret. It is made at the first call, so the transaction must be one that writes. */
struct slice receiver_keys_root(struct txn *txn);

struct slice receiver_key(struct arena *arena, struct slice root, const char *tenant,
                          const char *url);

/* outcome.c: what ended attempts say about others than their messages: about the recipient,
 * the settings, and the receipts that are to come. Engine threads only. */

/* The `reported` of the channels' handler. Its context is the struct messages. */
void outcome_reported(void *context, struct txn *txn, const struct list *attempts);

/* status_query.c: asks a vendor about an attempt whose outcome is unknown. Each look is a job of
 * its own, so it survives a restart and runs on any node.
 *
 * A message that is to be resent waits for one look. One that is held gets several, ever further
 * apart, as a vendor's list lags behind what it has sent. */

/* For the thread that starts the server, once the channels' queues are set. */
struct queue status_query_queue(struct messages *messages);

/* On an engine thread, under the job's lock. If the message's latest attempt is in doubt, its
 * vendor can be asked and has not been: sets `inquiry_id`, adds a job for jobs_save to `made`, and
 * returns how long a resend should wait for the answer. It does the last too while an earlier
 * question is open. Otherwise returns 0. */
int64_t status_query_open(const struct messages *messages, struct txn *txn, struct message *message,
                          struct list *made);

/* vendor_ids.c: where a send's reply meets a receipt that names it only by the vendor's id.
 * Whichever comes first leaves a row for the other. Engine threads only. */

/* Stores what each receipt adds to its vendor's id, and then gives it all that is known there: the
 * message, and the best state. A receipt without a vendor's id is passed over. */
void vendor_ids_meet(struct txn *txn, const struct list *receipts);

/* The message that the receipt's vendor's id is known to belong to, or 0. */
int64_t vendor_ids_owner(struct txn *txn, const struct receipt *receipt);

/* Deletes up to `limit` for which no receipt is expected any more, and returns how many. */
size_t vendor_ids_prune(struct txn *txn, size_t limit);

/* receipts.c: takes a vendor's word that it has a message, has delivered it or could not.
 * Receipts come twice, out of order and before the send's own reply; the result is the same. */

/* For the thread that starts the server. Appends a struct hook for each provider that has one. */
void receipts_add_hooks(void *self, struct list *hooks);

/* On an engine thread. A receipt is passed over unless it names a message that its provider has
 * been given. */
void receipts_apply(const struct messages *messages, struct txn *txn, const struct list *receipts);

/* state_sync.c: keeps a message in step with its job and its receipt, and does what must commit
 * with a change of its state. Engine threads only. */

/* The messages' jobs are locked and saved. Stores the messages. */
void state_sync_messages(const struct messages *messages, struct txn *txn,
                         const struct list *changed);

/* The `settled` and the `pruned` of the channels' handler. Their context is the struct messages. */
void state_sync_settled(void *context, struct txn *txn, const struct list *settled);
void state_sync_pruned(void *context, struct txn *txn, const struct list *pruned);

/* What the alert about a phone that keeps failing is raised for. */
struct alert_cause state_sync_failures_cause(const char *tenant, const char *recipient);

/* topics.c: a message with a topic replaces the older one for the same recipient, if that has not
 * gone out. A row remembers the latest of each. Engine threads only. */

/* `made` are new messages with their jobs, in order, and neither is stored yet. Withdraws what they
 * replace, among themselves too, and sets each one's `after_id`. */
void topics_replace(const struct messages *messages, struct txn *txn, const struct list *made);

/* Withdraws the latest message of each topic, with nothing in its place. Each of `addresses` is a
 * message that has its tenant, recipient and topic. */
void topics_withdraw(const struct messages *messages, struct txn *txn, const struct list *addresses,
                     const char *reason);

/* The messages are being deleted. */
void topics_forget(struct txn *txn, const struct list *gone);

#endif
