/* shares.h - a packet's shares in the store, packed into parts, so that a million take a thousand
 * rows. Once all of a part is claimed, it also holds the marks of its claimers (roll.h).
 * For the thread that has the transaction. */
#ifndef PACKETS_RECORDS_SHARES_H
#define PACKETS_RECORDS_SHARES_H

#include "core/engine/txn.h"
#include "features/packets/records/packet.h"

/* It is part of the store's format. */
#define SHARES_A_PART 1024

struct share_part {
    int64_t packet_number;
    int64_t part; /* from 0 */
    struct slice shares;
    struct slice marks;
};

void shares_insert(struct txn *txn, const struct packet *packet, const int64_t *shares);

/* The `count` shares that follow the first `skipped`. One that is not in the store is 0. */
int64_t *shares_read(struct txn *txn, struct arena *arena, const struct packet *packet,
                     int64_t skipped, int64_t count);

/* These two use only the key and the marks of a part. The list is in order. */
void shares_write_marks(struct txn *txn, const struct list *parts);
struct list shares_read_marks(struct txn *txn, struct arena *arena, const struct packet *packet,
                              int64_t first_part, int64_t end_part);

void shares_delete(struct txn *txn, const struct packet *packet);

#endif
