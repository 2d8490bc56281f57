/* delivery.h - takes a message from its queue to a provider, and records what became of it.
 * All of it is for engine threads, unless a comment says otherwise. A `void *context` is the struct
 * messages, and marks a function of the channels' job_handler. */
#ifndef MESSAGES_DELIVERY_DELIVERY_H
#define MESSAGES_DELIVERY_DELIVERY_H

#include "core/jobs/runner/attempt.h"
#include "messages/messages.h"

/* dispatch.c decides whether each message that is due goes now, and through which provider. */
void dispatch_start(void *context, struct runner *runner, struct txn *txn,
                    const struct list *started);

/* provider_picker.c chooses a provider for each message of one dispatch. */

struct provider_picker {
    struct list providers;
    struct list circuits; /* There is one for each provider. The caller closes them. */
};

struct provider_choice {
    const struct provider *provider; /* It is NULL if no provider can send this content. */
    struct circuit *circuit;         /* The caller passes it if the message is sent. */
    bool has_fallback;               /* Another provider is up and has not been tried. */
    bool is_blocked;                 /* The message cannot go now, and `block` says why. */
    struct wait_reason block;
};

/* `providers` are those of one tenant and channel, in the order of the settings. */
struct provider_picker provider_picker_open(struct runner *runner, struct txn *txn,
                                            const struct list *providers);

/* The message's job must have just been started. `template` is the message's template, or NULL. */
struct provider_choice provider_picker_choose(const struct provider_picker *picker,
                                              const struct message *message,
                                              const struct template *template);

/* Returns the struct health of each of `providers`, in order. */
struct list providers_read_health(struct txn *txn, const struct list *providers);

/* receivers.c keeps track of the servers that get webhook messages. Each URL and each host has its
 * own concurrency limit and health, so one that hangs or is down delays no other. */

/* This many hosts can be at their concurrency limit at the same time. */
#define RECEIVER_HOSTS_AT_ONCE 8

/* These are the receivers of one dispatch. A struct of zeros has none. */
struct receivers {
    struct runner *runner;
    struct list circuits; /* The caller closes them. */
    struct map by_recipient;
};

/* `host_limit` is how many of `messages` may be in flight to one host. A URL gets half of that. */
struct receivers receivers_open(struct runner *runner, struct txn *txn, const struct list *messages,
                                const struct breaker *breaker, int64_t host_limit);

/* Blocks the choice if the message has a receiver that cannot take it now. */
void receivers_check(const struct receivers *receivers, const struct message *message,
                     struct provider_choice *choice);

/* Counts the attempt against the host and the URL of the message's receiver, if it has one. */
void receivers_pass(const struct receivers *receivers, const struct message *message,
                    struct attempt *attempt);

/* Returns the store's secret. The first call creates it, so the transaction must be a write. */
struct slice receiver_keys_root(struct txn *txn);

/* Derives a signing key for one URL, so that no receiver can forge a webhook to another. */
struct slice receiver_key(struct arena *arena, struct slice root, const char *tenant,
                          const char *url);

/* send.c makes one attempt to hand a message to a provider. The attempt copies `source`, and runs
 * without the store. send_reported then stores what was learnt about recipients and providers. */
struct attempt *send_start(struct runner *runner, struct txn *txn, const struct message *message,
                           const struct outgoing *source);
bool send_is_stale(void *context, const struct attempt *attempt);
void send_reported(void *context, struct txn *txn, const struct list *attempts);

/* access_tokens.c keeps the token of each provider that has to log in, for all nodes. When there is
 * none, one message logs in as a part of its attempt, and the others wait for it. A login that
 * fails therefore counts against the provider like any other failure. */

struct access_token_use {
    const char *token; /* It is NULL if this message must log in or wait. */
    bool must_wait;
};

/* `cache` lasts for one dispatch, and starts empty. */
struct access_token_use access_tokens_take(struct txn *txn, struct map *cache,
                                           const struct provider *provider, const struct job *job);

/* Stores the tokens that these attempts have got, and drops those that they have found stale. */
void access_tokens_note(struct txn *txn, const struct list *attempts);

/* copies.c decides who gets a copy of an e-mail. Each that is left out is noted in the job. */

/* Returns the addresses that are not suppressed. The caller saves the job. */
struct list copies_choose(struct txn *txn, const struct message *message,
                          const struct extras *extras);

/* Notes the addresses that the server has refused, in an e-mail that it has accepted. */
void copies_note_refused(const struct messages *messages, struct txn *txn,
                         const struct outgoing *outgoing);

/* fallback_timers.c ends the wait of a message that has a `fallback_after`. Each timer is a job. */

struct queue fallback_timer_queue(struct messages *messages);

/* Adds a timer to `made`, for jobs_save, if the message is waiting and needs one. */
void fallback_timers_add(struct txn *txn, const struct message *message, struct list *made);

/* status_query.c asks a vendor about an attempt whose outcome is unknown. Each query is a job, so
 * it survives a restart and runs on any node. A message that will be resent waits for one query. A
 * held one gets several, at growing intervals, because a vendor's list lags behind its sends. */

/* The thread that starts the server calls this, after it has set up the channels' queues. */
struct queue status_query_queue(struct messages *messages);

/* Returns how long a resend should wait for the vendor's answer, or 0. If a first query is needed,
 * it sets `status_query_id` and adds a job to `made` for jobs_save. The message must be locked. */
int64_t status_query_open(const struct messages *messages, struct txn *txn, struct message *message,
                          struct list *made);

/* vendor_ids.c matches a send's reply with a receipt that has only the vendor's id. Whichever
 * arrives first leaves a row for the other. */

/* Stores what each receipt says under its vendor's id, if it has one. The receipt then gets the
 * message's id and the best state that are known under that id. */
void vendor_ids_match(struct txn *txn, const struct list *receipts);

/* Returns the id of the message to which the receipt's vendor's id belongs, or 0. */
int64_t vendor_ids_owner(struct txn *txn, const struct receipt *receipt);

/* Deletes up to `limit` rows for which no receipt is expected any more, and returns how many. */
size_t vendor_ids_prune(struct txn *txn, size_t limit);

/* receipts.c applies a vendor's report that it has a message, has delivered it or could not. The
 * result is the same if receipts come twice, out of order or before the send's own reply. */

/* A receipt is ignored unless it names a message that was given to its provider. */
void receipts_apply(const struct messages *messages, struct txn *txn, const struct list *receipts);

/* hooks.c takes what vendors push: receipts, and customers' replies. */

/* Appends a struct hook for each provider that has one. It runs on the thread that starts bida. */
void provider_hooks_add(void *self, struct list *hooks);

/* state_sync.c keeps a message in step with its job and its receipt. It also updates the counts and
 * makes the events and alerts that must commit together with a change of state. */

/* Stores the `changed` messages, whose jobs must be locked and saved. */
void state_sync_messages(const struct messages *messages, struct txn *txn,
                         const struct list *changed);
void state_sync_settled(void *context, struct txn *txn, const struct list *settled);
void state_sync_pruned(void *context, struct txn *txn, const struct list *pruned);

/* Returns the cause of the alert about a phone that keeps failing. */
struct alert_cause state_sync_failures_cause(const char *tenant, const char *recipient);

/* topics.c lets a message replace an unsent, older one with the same topic and recipient. */

/* Withdraws the messages that those in `made` replace, even within that list, and sets each
 * `after_id`. The new messages are in order and have their jobs, but nothing is stored yet. */
void topics_replace(const struct messages *messages, struct txn *txn, const struct list *made);

/* Withdraws the latest message of each topic, with nothing in its place. Each of `addresses` is a
 * struct message that needs only its tenant, recipient and topic. */
void topics_withdraw(const struct messages *messages, struct txn *txn, const struct list *addresses,
                     const char *reason);

/* Deletes the rows of the topics whose latest messages are being deleted. */
void topics_forget(struct txn *txn, const struct list *gone);

/* restored.c is the feature's `secure_restored`. A queued message that has come due stops as
 * unknown, and a later promotion is held. */

bool messages_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                              struct restore_mark *mark);

#endif
