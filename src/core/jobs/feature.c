/* Plugs jobs and queues into the server. */
#include "core/jobs/events.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/routes/routes.h"
#include "core/jobs/runner/runner.h"

#define PRUNE_JOB_ID 1

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct jobs *jobs = AS_FEATURE(jobs, self);
    struct job_settings *settings = arena_alloc(node->arena, sizeof *settings);
    struct list event_types = list_in(node->arena);

    for (enum job_state state = JOB_SUCCEEDED; state < JOB_STATE_COUNT; state++)
        list_append(&event_types, job_event_types[state]);
    LIST_EACH (struct feature_state, state, &node->features) {
        if (state->feature->list_event_types != NULL)
            state->feature->list_event_types(&event_types);
    }
    job_settings_read(settings, &file->root, event_types);
    jobs->settings = settings;
    node->jobs = jobs;

    LIST_EACH (struct queue, queue, &settings->queues) {
        node_check_tenant(node, queue->tenant, "the queue", queue->name);
        queue->handler = queue->url != NULL ? &push_handler : NULL;
        if (queue->url != NULL && queue->signing_keys.count == 0) {
            node_warn(node,
                      "the queue %s has no secret, so its endpoint cannot verify that a request is "
                      "from bida",
                      queue->name);
        }
    }
}

static void init(void *self, struct node *node)
{
    struct jobs *jobs = AS_FEATURE(jobs, self);

    jobs->arena = node->arena;
    jobs->engine = node->engine;
    jobs->outbound = node->outbound;
    jobs->is_paused = node->is_paused;
    jobs->builtin_queues = arena_zalloc(node->arena, sizeof(struct list));
    jobs->periodic_jobs = list_in(node->arena);
    jobs->runners = list_in(node->arena);
    jobs->observers = list_in(node->arena);
    jobs->known_queues = map_in(arena_new());
    pthread_mutex_init(&jobs->known_lock, NULL);
    periodic_add(jobs, (struct periodic_job){ PRUNE_JOB_ID, "@prune", prune_run, jobs });
}

static void fini(void *self)
{
    struct jobs *jobs = AS_FEATURE(jobs, self);

    LIST_EACH (struct runner, runner, &jobs->runners)
        runner_fini(runner);
    pthread_mutex_destroy(&jobs->known_lock);
    arena_free(jobs->known_queues.arena);
}

const struct feature jobs_feature = {
    .name = "jobs",
    .size = sizeof(struct jobs),
    .settings = job_settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(post_routes, job_routes, lease_routes, report_routes, worker_list_routes,
                           queue_routes, clear_routes, failure_routes, stats_routes),
    .write_metrics = jobs_write_metrics,
    .audit = jobs_audit,
    .fini = fini,
};
