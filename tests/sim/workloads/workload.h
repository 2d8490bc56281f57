/* workload.h - the work that a feature brings to a run, and what it promises about that work.
 *
 * A workload starts a story for each piece of work. A story posts its piece, follows it to its end,
 * and holds what the server says against what the clients and the peers have seen. */
#ifndef SIM_WORKLOADS_WORKLOAD_H
#define SIM_WORKLOADS_WORKLOAD_H

#include "world/client.h"
#include "world/network.h"

struct workload {
    const char *name;
    void (*configure)(void); /* may be NULL; adds its settings and its peers */
    void (*start)(void);     /* starts its stories and its workers */
    void (*check)(void);     /* may be NULL; runs once every story has ended */
};

#define MOST_BURSTS 12

/* The seed decides these for the whole run. */
struct plan {
    int64_t length_ms; /* within which the stories begin and the faults strike */
    int64_t size;      /* about how many stories a workload has */
    int64_t retention_ms;
    int64_t burst_times_ms[MOST_BURSTS];
    int64_t burst_count;
};

extern struct plan plan;

/* Returns a true time at which a burst of work is under way. */
int64_t plan_busy_time(void);

/* Starts a story, which waits for a busy time first. */
void story_start(const char *name, void (*tell)(void *record), void *record);

/* Reads a record until its `state` is one of `final_states`, which are separated by spaces. Returns
 * absent if it has been deleted, which is a violation before its retention has passed. */
struct slice watch(const char *path, const char *final_states, int64_t created_after_ms);

/* Sleeps a little longer at each call. `pause_ms` starts as 0. */
void wait_longer(int64_t *pause_ms);

/* Makes a request that must not be repeated blindly, and returns whether it may have taken effect.
 */
bool try_once(const char *path, const char *body);

struct lease {
    struct slice job;
    int64_t id;
    const char *token;
    int64_t asked_at_ms;
    int64_t granted_after_ms;
    int64_t length_ms;
};

/* Starts workers that call `work` for each job of the queue, in a fiber of its own. */
void workers_start(const char *queue, int64_t count, void (*work)(const struct lease *lease));

/* `fields` follow the token in the body, and are "" or begin with a comma. */
struct answer lease_report(const struct lease *lease, const char *verb, const char *fields);

#endif
