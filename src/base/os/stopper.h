/* stopper.h - tells threads to stop, and ends their pauses early. Any thread. */
#ifndef BASE_OS_STOPPER_H
#define BASE_OS_STOPPER_H

#include <semaphore.h>
#include <stdatomic.h>

#include "base/base.h"

struct stopper {
    atomic_bool is_set;
    atomic_int busy_count; /* threads whose current work a stop should wait for */
    sem_t wakeup;
};

void stopper_init(struct stopper *stopper);
void stopper_fini(struct stopper *stopper);
void stopper_set(struct stopper *stopper);

/* Returns after `ms`, or as soon as the stopper is set. */
void stopper_pause(struct stopper *stopper, int64_t ms);

/* Returns the pause after this many failures in a row. It doubles from 250 ms up to 5 s. */
int64_t reconnect_pause_ms(int64_t failures);

#endif
