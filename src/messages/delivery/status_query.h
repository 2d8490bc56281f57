/* status_query.h - asks a vendor about an attempt whose outcome is unknown. Each look is a job of
 * its own, so it survives a restart and runs on any node.
 *
 * A message that is to be resent waits for one look. One that is held gets several, ever further
 * apart, as a vendor's list lags behind what it has sent. */
#ifndef MESSAGES_DELIVERY_STATUS_QUERY_H
#define MESSAGES_DELIVERY_STATUS_QUERY_H

#include "messages/messages.h"

/* For the thread that starts the server, once the channels' queues are set. */
struct queue status_query_queue(struct messages *messages);

/* On an engine thread, under the job's lock. If the message's latest attempt is in doubt, its
 * vendor can be asked and has not been: sets `inquiry_id`, adds a job for jobs_save to `made`, and
 * returns how long a resend should wait for the answer. It does the last too while an earlier
 * question is open. Otherwise returns 0. */
int64_t status_query_open(const struct messages *messages, struct txn *txn, struct message *message,
                          struct list *made);

#endif
