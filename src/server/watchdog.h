/* watchdog.h - tells systemd that the server is alive, if its unit asks for that. Main thread only.
 *
 * Each sign of life needs the main loop and the engine. A store that fails still counts, as a
 * restart would not mend it. */
#ifndef SERVER_WATCHDOG_H
#define SERVER_WATCHDOG_H

#include <uv.h>

#include "core/engine/engine.h"

struct watchdog {
    uv_timer_t timer;
    struct engine *engine;
    struct op op;
    atomic_bool is_waiting; /* for the engine to answer */
};

/* The watchdog starts as zeros. Close it after the engine has stopped, even if it never started. */
void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop, struct engine *engine);
void watchdog_close(struct watchdog *watchdog);

#endif
