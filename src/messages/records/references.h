/* references.h - keeps track of what a message's extras and fallbacks refer to: files, which must
 * last as long as it does, and contacts, which an erasure must find. A contact is any recipient or
 * address in a message but its own. Engine threads only. */
#ifndef MESSAGES_RECORDS_REFERENCES_H
#define MESSAGES_RECORDS_REFERENCES_H

#include "core/engine/txn.h"
#include "messages/records/message.h"

/* store.c calls this as messages are stored (1) or deleted (-1). */
void references_count(struct txn *txn, const struct list *messages, int64_t change);

/* Returns the ids of the messages' files. They may repeat. */
struct list references_files(struct arena *arena, const struct list *messages);

/* Returns the ids of up to `limit` messages that have this contact. */
struct db_args references_find_contact(struct txn *txn, const char *tenant, const char *recipient,
                                       size_t limit);

#endif
