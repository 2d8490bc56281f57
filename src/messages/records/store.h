/* store.h - the SQL of messages. Engine threads only. Results live in the transaction's arena. A
 * message may change only while its job is locked; only `read_at` needs no lock. */
#ifndef MESSAGES_RECORDS_STORE_H
#define MESSAGES_RECORDS_STORE_H

#include "core/api/page.h"
#include "messages/records/message.h"

/* This counter has the number of messages in each state, for each channel. */
#define MESSAGE_COUNTS "messages"

/* This one has the number of messages that have ever fallen back from each channel. */
#define FALLBACK_COUNTS "fallbacks"

/* Reads the messages that have these ids, without their jobs. */
struct list message_store_fetch(struct txn *txn, struct db_args ids);

/* Reads the messages of `jobs`, in order, and sets each `job`. It loads the payloads of
 * webhooks. */
struct list message_store_of_jobs(struct txn *txn, const struct list *jobs);

/* Reads the messages that have these ids, with their jobs. */
struct list message_store_read(struct txn *txn, struct db_args ids, enum db_locking locking);

/* Follows `fell_back_to` from this id, and locks the jobs. Returns NULL if a message is gone. */
struct message *message_store_lock_last_of_chain(struct txn *txn, int64_t id);

/* Keeps each chain whole that has lost some of these messages from its middle. The caller has
 * locked their jobs. The transaction fails with RC_CONTENDED if another has a neighbour. */
void message_store_link_around(struct txn *txn, const struct list *deleted);

/* `how` is DB_INSERT or DB_DELETE. */
void message_store_write(struct txn *txn, enum db_write how, const struct list *messages);

/* Writes what has changed since each was read. */
void message_store_update(struct txn *txn, const struct list *messages);

/* Adds to the count of the message's present state. */
void message_store_count(struct txn *txn, const struct message *message, int64_t change);

/* In a filter, NULL, 0 and false match anything. */
struct message_filter {
    const char *tenant;
    const char *recipient;
    const char *reference;
    const char *topic;
    enum message_state state;
    bool has_channel;
    enum channel_id channel;
    bool is_unread; /* This needs a recipient. */
};

void message_store_search(struct txn *txn, struct page *page, const struct message_filter *filter);

/* Returns the ids of the newest messages that match, up to one more than `limit`. */
struct db_args message_store_newest(struct txn *txn, const struct message_filter *filter,
                                    size_t limit);

int64_t message_store_count_unread(struct txn *txn, const char *tenant, const char *recipient);
void message_store_mark_read(struct txn *txn, const struct list *messages);

/* Counts a template's untried messages, except codes. It is slow, as it reads all queued ones. */
int64_t message_store_count_waiting(struct txn *txn, const char *tenant, const char *template_name);

#endif
