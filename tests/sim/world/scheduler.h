/* scheduler.h - runs every thread of the server, and every client and peer, as a fiber on one
 * thread. The seed picks which ready fiber runs next, and time passes only when none is ready. */
#ifndef SIM_WORLD_SCHEDULER_H
#define SIM_WORLD_SCHEDULER_H

#include "base/clock.h"

enum fiber_kind {
    FIBER_OF_SERVER, /* it dies in a crash */
    FIBER_OF_WORLD,  /* it may run for ever, as a worker does */
    FIBER_OF_STORY,  /* it follows one piece of work, and must end once the faults have */
};

struct fiber;

/* Runs `first` as a fiber of the world. The process exits when that returns. */
_Noreturn void scheduler_run(void (*first)(void *context), void *context);

/* The name must last for the run. */
struct fiber *fiber_start(enum fiber_kind kind, const char *name, void (*run)(void *context),
                          void *context);

void fiber_join(struct fiber *fiber);
const char *fiber_name(void);
bool fiber_is_of_server(void);

/* Lets any ready fiber run first. */
void fiber_yield(void);

/* Waits until `channel`, which is any address, is woken. Returns false if the time came first. */
bool fiber_wait(const void *channel, int64_t until_us);
void fiber_wake_one(const void *channel);
void fiber_wake_all(const void *channel);

#define NEVER_US INT64_MAX

/* Ends the server's fibers where they stand. It does not return to one of them. */
void fibers_kill_server(void);

/* Returns the name of a story that has not ended, or NULL. */
const char *fibers_open_story(void);

/* This is the true time since the run began. No crash or step of the date changes it. */
int64_t sim_now_us(void);
int64_t sim_now_ms(void);

void sim_sleep_us(int64_t us);
void sim_sleep_ms(int64_t ms);
void sim_sleep_until_ms(int64_t at_ms);

#endif
