/* settings.h - what the settings say about queues, events and retention. They never change once
 * they are read, so any thread may use them. */
#ifndef CORE_JOBS_SETTINGS_H
#define CORE_JOBS_SETTINGS_H

#include "base/map.h"
#include "core/jobs/rules/destination.h"
#include "core/jobs/rules/rate.h"
#include "core/jobs/rules/retry.h"

#define QUEUE_NAME_MAX_SIZE 200
#define QUEUE_NAME_PUNCTUATION "-_.:+/;$()"
#define QUEUE_MAX_CONCURRENCY 10000

/* Names of bida's own queues start with this, and users' names cannot. */
#define BUILTIN_QUEUE_MARK '@'

struct job_handler;

enum group_failure {
    GROUP_FAILURE_HOLD,
    GROUP_FAILURE_CONTINUE,
};

struct queue {
    const char *tenant; /* NULL for a built-in queue that each tenant has */
    const char *name;
    const char *title; /* what users call a built-in queue's jobs; may be NULL */
    struct retry_policy retry;
    struct rate rate;
    int64_t concurrency; /* 0: no limit */
    /* This many more than `concurrency` may run if their priority is at most urgent_priority. */
    int64_t urgent_slots;
    int64_t urgent_priority;

    enum group_failure on_group_failure;
    bool works_while_paused; /* it only finishes changes to the store that a person asked for */

    /* The time-out of bida's own attempt, or else the default lease. A reload may raise it. */
    _Atomic int64_t timeout_ms;

    const struct job_handler *handler; /* NULL if workers pull its jobs */
    void *handler_context;

    const char *url;          /* where its jobs are pushed, or NULL */
    struct list signing_keys; /* webhook_signature.h */

    /* It has a name if all attempts go to one server. The queue then needs a `concurrency`. */
    struct destination destination;
};

/* Outcomes of one type go to one queue. */
struct subscription {
    const char *tenant;
    const char *type;
    const char *queue;
};

struct job_settings {
    struct queue default_queue; /* for any that the settings do not name */
    struct list queues;
    struct map queues_by_name;
    struct list event_types; /* those that a subscription may name */
    struct list subscriptions;
    int64_t retention_ms;
    int64_t failed_retention_ms; /* may be UNLIMITED */
    int64_t key_retention_ms;
};

void job_settings_read(struct job_settings *settings, struct fields *root, struct list event_types);

/* NULL if the settings do not name the queue. */
const struct queue *job_settings_queue(const struct job_settings *settings, const char *tenant,
                                       const char *name);

/* Whether the settings have an entry for the queue, or send events to it. */
bool job_settings_use_queue(const struct job_settings *settings, const char *tenant,
                            const char *name);

/* Returns the destination of a queue whose tenant and name are set. People see `label`. */
struct destination queue_endpoint(struct arena *arena, const struct queue *queue,
                                  const char *label);

/* Refuses, as the field `field`, a name that a user's queue cannot have. NULL is let through. */
void queue_check_name(struct fields *fields, const char *field, const char *name);

static inline bool queue_is_builtin(const char *name)
{
    return name[0] == BUILTIN_QUEUE_MARK;
}

/* A buffer for a tenant, a space and a queue's name. */
struct queue_key {
    char text[QUEUE_NAME_MAX_SIZE + 80];
};

/* Returns a map key for a tenant's queue. The text is in `buffer`. */
struct slice queue_key(struct queue_key *buffer, const char *tenant, const char *name);

extern const struct setting job_settings[];

#endif
