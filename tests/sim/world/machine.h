/* machine.h - the machine that the server runs on: its clocks, its settings file, and the life of
 * the process. A crash abandons the server's fibers and memory, and the world goes on. */
#ifndef SIM_WORLD_MACHINE_H
#define SIM_WORLD_MACHINE_H

#include "world/scheduler.h"

enum machine_state {
    MACHINE_DOWN,
    MACHINE_STARTING,
    MACHINE_SERVING,
    MACHINE_STOPPING, /* it takes no more requests */
};

enum crash_kind {
    CRASH_KILL,
    CRASH_POWER_CUT,
};

struct machine {
    enum machine_state state;
    struct server *server; /* NULL while it is down */
    int64_t life;          /* how many times the process has ended */
    int64_t boot_count;
    int64_t open_requests;
    int store_fd;
    int64_t preemption_percent; /* of a thread's locks, before which another may run */

    bool has_started_since_boot;
    bool is_step_unrecorded; /* as of machine_knows_date */
    int64_t date_stepped_at_ms;
    int64_t disturbed_at_ms; /* when a fault of the machine last ended; UNLIMITED during one */

    int64_t crashes;
    int64_t power_cuts;
};

extern struct machine machine;

/* Sets up the disk and the clocks. `date` is in RFC 3339. */
void machine_init(const char *date);

/* These write the settings file. The first adds lines of YAML to its top level. The second adds an
 * entry to one of its lists. */
void settings_add(const char *format, ...) PRINTF_LIKE(1);
void settings_add_entry(const char *list, const char *format, ...) PRINTF_LIKE(2);

/* Starts the process, and returns once it serves or has ended. */
void machine_start(void);

/* Does what SIGTERM does, and returns once the process has ended. */
void machine_stop(void);

/* It does not return to a fiber of the server. */
void machine_crash(enum crash_kind kind, const char *why);

void machine_await(enum machine_state state);

int64_t machine_uptime_us(void);
int64_t machine_date_us(void);
int64_t machine_date_ms(void);
void machine_step_date(int64_t by_ms);

/* Returns how early the server may act. It reads whole milliseconds, also when it measures a step.
 */
int64_t machine_rounding_ms(void);

/* Whether the server is known to have recorded the latest step. */
bool machine_knows_date(void);

/* Returns the latest date that the machine has shown since a true time. */
int64_t machine_latest_date_since(int64_t since_ms);

/* Whether the server has been up, on a sound disk, ever since a true time. */
bool machine_is_undisturbed_since(int64_t since_ms);

#endif
