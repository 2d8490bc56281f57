/* replies.h - the texts that customers write back. The functions that take a transaction are for
 * engine threads. */
#ifndef MESSAGES_REPLIES_REPLIES_H
#define MESSAGES_REPLIES_REPLIES_H

#include "core/api/page.h"
#include "core/node/erasure.h"
#include "messages/messages.h"

#define REPLY_EVENT "message.replied"

/* Each provider has these counters for each tenant. They are indexed by is_opt_out. */
#define REPLY_COUNTS "replies"

struct customer_reply {
    int64_t id;
    const char *tenant;
    const char *sender; /* It is a phone number, as E.164. */
    const char *body;
    const char *provider;
    int64_t message_id; /* This is the message that it most likely answers, or 0. */
    bool is_opt_out;
    int64_t written_at;
    int64_t created_at;
};

/* receive.c */

/* Stores those of `texts` (struct inbound_text) that are new, with their opt-outs and events.
 * Returns how many were left out because they have no phone number as their sender. */
size_t replies_receive(const struct messages *messages, struct txn *txn,
                       const struct provider *provider, const struct list *texts);

/* store.c */

void reply_store_insert(struct txn *txn, const struct list *replies);

/* Returns the newest first, and one more than the limit if another page follows. `sender` may be
 * NULL. */
struct list reply_store_list(struct txn *txn, const char *tenant, const char *sender,
                             struct page_request page);

/* Deletes up to `limit` replies that came by `cutoff_ms`, and returns how many. */
size_t reply_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

/* This is the step of an eraser. */
bool reply_store_erase(void *self, struct txn *txn, const struct person *person,
                       struct erasure_cursor *cursor);

/* view.c */

void reply_view_put(struct buf *out, const struct customer_reply *reply, bool is_masked);
void replies_write_metrics(struct txn *txn, struct buf *out);

#endif
