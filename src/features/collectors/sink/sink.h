/* sink.h - writes a flush into a shop's database, once. It blocks; one thread at a time. */
#ifndef COLLECTORS_SINK_SINK_H
#define COLLECTORS_SINK_SINK_H

#include "base/os/stopper.h"
#include "features/collectors/sink/flush.h"
#include "features/collectors/sink/settings.h"

/* Connects, and checks that the sink can keep the promise. NULL if it cannot. */
struct foreign *sink_open(const struct collector *collector, struct err *err);

/* Writes the records in one transaction, or finds that an earlier try has. Either way, those that
 * the sink has refused get their `error`. After an error, close the connection and try again. It
 * gives up if `stopper` is set. */
MUST_USE enum rc sink_write(struct foreign *db, const struct collector *collector,
                            struct flush *flush, const struct stopper *stopper, struct err *err);

/* Deletes the sink's notes of flushes that are much older than this one. */
MUST_USE enum rc sink_prune(struct foreign *db, const struct collector *collector,
                            const struct flush *flush, struct err *err);

#endif
