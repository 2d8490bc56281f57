/* vendor_ids.h - where a send's reply meets a receipt that names it only by the vendor's id.
 * Whichever comes first leaves a row for the other. Engine threads only. */
#ifndef MESSAGES_DELIVERY_VENDOR_IDS_H
#define MESSAGES_DELIVERY_VENDOR_IDS_H

#include "core/engine/txn.h"
#include "messages/providers/provider.h"

/* Stores what each receipt adds to its vendor's id, and then gives it all that is known there: the
 * message, and the best state. A receipt without a vendor's id is passed over. */
void vendor_ids_meet(struct txn *txn, const struct list *receipts);

/* The message that the receipt's vendor's id is known to belong to, or 0. */
int64_t vendor_ids_owner(struct txn *txn, const struct receipt *receipt);

/* Deletes up to `limit` for which no receipt is expected any more, and returns how many. */
size_t vendor_ids_prune(struct txn *txn, size_t limit);

#endif
