/* view.h - packets and claims as clients see them. Engine threads only.
 * Nothing here reads a share, so none that is unclaimed can be shown. */
#ifndef PACKETS_VIEW_H
#define PACKETS_VIEW_H

#include "core/engine/txn.h"
#include "features/packets/records/packet.h"

void claim_view_put(struct buf *out, const char *name, const struct claim *claim, bool is_masked);

/* The terms and the counts, for a list. */
void packet_view_put_brief(struct buf *out, const struct packet *packet, bool is_masked);

/* The same, with the luckiest claim and the first ones. */
void packet_view_put(struct txn *txn, struct buf *out, const struct packet *packet, bool is_masked);

#endif
