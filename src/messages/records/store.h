/* store.h - the SQL of messages. Engine threads only. Results live in the transaction's arena.
 * A message changes only under its job's lock; its `read_at` alone needs none. */
#ifndef MESSAGES_RECORDS_STORE_H
#define MESSAGES_RECORDS_STORE_H

#include "core/api/page.h"
#include "messages/records/message.h"

/* The counter of messages by state, for each channel. */
#define MESSAGE_COUNTS "messages"

/* The messages of these ids, without their jobs. */
struct list message_store_fetch(struct txn *txn, struct db_args ids);

/* The messages that ride on `jobs`, each with its `job` set. A webhook's payload is loaded. */
struct list message_store_of_jobs(struct txn *txn, const struct list *jobs);

/* The messages of these ids, with their jobs. */
struct list message_store_read(struct txn *txn, struct db_args ids, enum db_locking locking);

void message_store_write(struct txn *txn, enum db_write how, const struct list *messages);

/* Writes what has changed since each was read. */
void message_store_update(struct txn *txn, const struct list *messages);

/* Adds to the count of the message's present state. */
void message_store_count(struct txn *txn, const struct message *message, int64_t change);

/* NULL, 0 and false match anything. */
struct message_filter {
    const char *tenant;
    const char *recipient;
    const char *reference;
    const char *topic;
    enum message_state state;
    bool has_channel;
    enum channel_id channel;
    bool is_unread; /* only with a recipient */
};

void message_store_search(struct txn *txn, struct page *page, const struct message_filter *filter);

/* The ids of the newest that match; up to one more than `limit`. */
struct db_args message_store_newest(struct txn *txn, const struct message_filter *filter,
                                    size_t limit);

int64_t message_store_count_unread(struct txn *txn, const char *tenant, const char *recipient);
void message_store_mark_read(struct txn *txn, const struct list *messages);

/* The queued messages of a template that have not been tried, but for codes. It reads all that are
 * queued. */
int64_t message_store_count_waiting(struct txn *txn, const char *tenant, const char *template_name);

#endif
