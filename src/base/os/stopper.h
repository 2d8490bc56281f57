/* stopper.h - tells threads to stop, and cuts their pauses short. Any thread. */
#ifndef BASE_OS_STOPPER_H
#define BASE_OS_STOPPER_H

#include <semaphore.h>
#include <stdatomic.h>

#include "base/base.h"

struct stopper {
    atomic_bool is_set;
    atomic_int busy_count; /* threads that are at work which a stop should wait for */
    sem_t wakeup;
};

void stopper_init(struct stopper *stopper);
void stopper_fini(struct stopper *stopper);
void stopper_set(struct stopper *stopper);

/* Returns after `ms`, or as soon as it is set. */
void stopper_pause(struct stopper *stopper, int64_t ms);

/* How long to pause after this many failures in a row: from a quarter of a second up to five. */
int64_t reconnect_pause_ms(int64_t failures);

#endif
