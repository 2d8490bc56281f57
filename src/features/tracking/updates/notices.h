/* notices.h - words the messages that tell subscribers of a parcel's status. Engine threads only.
 *
 * The notices of a parcel share a topic, so a newer one replaces one that has not gone out. */
#ifndef TRACKING_UPDATES_NOTICES_H
#define TRACKING_UPDATES_NOTICES_H

#include "features/tracking/parcels/subscribers.h"
#include "features/tracking/tracking.h"

/* Whom a notice is for, and under which topic; not what it says. */
struct message notice_address(struct arena *arena, const struct parcel *parcel,
                              const struct subscriber *subscriber);

/* Appends a message_draft for each subscriber who wants the parcel's status. `carrier` may be NULL.
 * `templates` is for template_store_recall. */
void notices_draft(const struct tracking *tracking, struct txn *txn, const struct parcel *parcel,
                   const struct carrier *carrier, struct map *templates, struct list *drafts);

/* None is refused: one that cannot be worded is stored as held, with the cause. */
void notices_store(const struct tracking *tracking, struct txn *txn, const struct list *drafts);

/* Refuses a subscriber to whom no notice could be sent, while the shop is still there to hear it.
 */
MUST_USE enum rc notices_check(const struct tracking *tracking, struct txn *txn,
                               const struct parcel *parcel, const struct list *subscribers,
                               struct map *templates, struct err *err);

#endif
