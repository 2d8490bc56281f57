/* dispatch.h - decides, for each message that is due, whether it goes now and through whom.
 * Engine threads only. */
#ifndef MESSAGES_DELIVERY_DISPATCH_H
#define MESSAGES_DELIVERY_DISPATCH_H

#include "core/jobs/runner/runner.h"

/* The `start` of the channels' handler. Its context is the struct messages. */
void dispatch_start(void *context, struct runner *runner, struct txn *txn,
                    const struct list *started);

#endif
