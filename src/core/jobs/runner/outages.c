#include <stdlib.h>

#include "base/text/mask.h"
#include "core/jobs/health_store.h"
#include "core/jobs/runner/attempt.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/waitlist.h"

/* The attempts of one commit at one destination. */
struct attempt_group {
    const struct destination *destination;
    struct list targets;
};

static bool is_in_scope(const struct destination *destination, const struct verdict *verdict)
{
    return destination->scope != COUNTS_ALL_BUT_UNREACHABLE || verdict->blame != BLAME_UNREACHABLE;
}

static const char *public_error(struct arena *arena, const struct attempt *attempt)
{
    const struct verdict *verdict = &attempt->report.verdict;

    if (verdict->is_error_private)
        return arena_printf(arena, "HTTP %d", attempt->transfer.status);
    return mask_phones(arena, verdict->error);
}

static bool observe(struct txn *txn, const struct target *target, struct health *health)
{
    const struct attempt *attempt = target->attempt;
    const struct destination *destination = &target->destination;
    struct observation observation = {
        .epoch = target->epoch,
        .verdict = attempt->report.verdict,
        .item = attempt->item,
        .is_of_host = destination->scope == COUNTS_EACH_PATH_ONCE,
    };

    if (!is_in_scope(destination, &observation.verdict))
        return false;
    if (observation.verdict.class != CLASS_NONE)
        observation.verdict.error = public_error(txn->arena, attempt);
    return health_observe(health, &destination->breaker, &observation, moment_of(txn));
}

/* A time-out is never put down to the outage, as the other side may have done the work. */
static void mark_outage(const struct target *target, const struct health *health)
{
    struct verdict *verdict = &target->attempt->report.verdict;

    if (health->state != HEALTH_UP && verdict->blame != BLAME_ITEM &&
        verdict->class != CLASS_UNKNOWN && is_in_scope(&target->destination, verdict))
        verdict->is_outage = true;
}

static bool observe_group(struct txn *txn, const struct attempt_group *group, struct health *health)
{
    bool has_changed = false;

    LIST_EACH (struct target, target, &group->targets)
        has_changed |= observe(txn, target, health);
    return has_changed;
}

static void update_health(struct jobs *jobs, struct txn *txn, const struct attempt_group *group,
                          struct health *health, struct list *to_wake)
{
    /* The unlocked copy is tried first. It rarely changes, so nodes rarely wait for the row. */
    if (observe_group(txn, group, health)) {
        const struct target *first = list_first(group->targets);
        const struct runner *runner = first->attempt->runner;

        health = health_store_lock(txn, group->destination);

        struct health before = *health;

        if (observe_group(txn, group, health))
            health_store_save(jobs, txn, group->destination, health, before.state);
        if (health->state != before.state)
            jobs_signal_runners(jobs, txn, runner->queue);
        if (health->state == HEALTH_UP && before.state != HEALTH_UP) {
            health_add_counted_ids(&before, to_wake);
            waitlist_wake(txn, waitlist_id(runner->tenant, runner->queue->name, health->name));
        }
    }
    LIST_EACH (struct target, target, &group->targets)
        mark_outage(target, health);
}

static void add_target(struct map *by_name, struct list *groups, const struct target *target)
{
    struct arena *arena = groups->arena;
    const struct destination *destination = &target->destination;
    struct attempt_group *group = map_get(by_name, slice_of(destination->name));

    if (group == NULL) {
        group = arena_alloc(arena, sizeof *group);
        *group = (struct attempt_group){ destination, list_in(arena) };
        map_put(by_name, slice_of(destination->name), group);
        list_append(groups, group);
    }
    list_append(&group->targets, target);
}

static int by_name(const void *a, const void *b)
{
    const struct attempt_group *left = *(void *const *)a;
    const struct attempt_group *right = *(void *const *)b;

    return strcmp(left->destination->name, right->destination->name);
}

/* Returns the groups in the order in which their rows are locked. */
static struct list group_attempts(struct txn *txn, const struct list *attempts)
{
    struct map groups_by_name = map_in(txn->arena);
    struct list groups = list_in(txn->arena);

    LIST_EACH (struct attempt, attempt, attempts) {
        const struct queue *queue = attempt->runner->queue;

        if (attempt->report.verb == REPORT_SNOOZE)
            continue;
        if (queue->handler->is_stale != NULL &&
            queue->handler->is_stale(queue->handler_context, attempt))
            continue;
        LIST_EACH (struct target, target, &attempt->targets)
            add_target(&groups_by_name, &groups, target);
    }
    qsort(list_slots(&groups), groups.count, sizeof(void *), by_name);
    return groups;
}

struct list outages_observe(struct jobs *jobs, struct txn *txn, const struct list *attempts)
{
    struct list groups = group_attempts(txn, attempts);
    struct list destinations = list_in(txn->arena);
    struct list to_wake = list_in(txn->arena);

    /* The mark is reset, because an earlier run may have been rolled back. */
    LIST_EACH (struct attempt, attempt, attempts)
        attempt->report.verdict.is_outage = attempt->report.verdict.blame == BLAME_ACCOUNT;

    LIST_EACH (struct attempt_group, group, &groups)
        list_append(&destinations, group->destination);

    struct list healths = health_store_read(txn, &destinations);

    for (size_t i = 0; i < groups.count; i++)
        update_health(jobs, txn, groups.items[i], healths.items[i], &to_wake);
    return to_wake;
}

/* A job whose outcome is unknown, or that was told how long to wait, must keep waiting. */
static bool is_in_backoff(const struct job *job)
{
    return job_is_delayed(job) && job->ended_by == ENDED_BY_FAIL &&
           job->error_class != CLASS_UNKNOWN && job->error_class != CLASS_RATE_LIMITED;
}

void outages_wake(struct jobs *jobs, struct txn *txn, const struct list *ids)
{
    struct db_args keys = db_args_in(txn->arena, ids->count);
    struct list woken = list_in(txn->arena);

    LIST_EACH (int64_t, id, ids)
        db_args_add(&keys, db_int(*id));
    db_ids_make_distinct(&keys);

    struct list found = job_store_fetch(txn, keys, DB_LOCK_FREE);

    LIST_EACH (struct job, job, &found) {
        if (is_in_backoff(job)) {
            job_resume(job, moment_of(txn));
            list_append(&woken, job);
        }
    }
    jobs_save(jobs, txn, &woken);
}
