/* flusher.h - a thread for each collector, which carries its flushes from the store to the sink. */
#ifndef COLLECTORS_FLUSHER_H
#define COLLECTORS_FLUSHER_H

#include "collectors/collectors.h"

/* Both are for the thread that starts the server. */
void flushers_start(struct collectors *collectors);

/* After engine_begin_stop and before engine_free. It waits for a write that is under way. */
void flushers_stop(struct collectors *collectors);

#endif
