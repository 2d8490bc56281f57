#include "jobs/events.h"

#include "base/json_write.h"

const char *const job_event_types[JOB_STATE_COUNT] = {
    [JOB_SUCCEEDED] = "job.succeeded",
    [JOB_FAILED] = "job.failed",
    [JOB_CANCELLED] = "job.cancelled",
};

static bool listens(const struct subscription *subscription, const char *tenant, const char *type)
{
    return type != NULL && strcmp(subscription->type, type) == 0 &&
           strcmp(subscription->tenant, tenant) == 0;
}

bool events_wanted(const struct jobs *jobs, const char *tenant, const char *type)
{
    LIST_EACH (struct subscription, subscription, &jobs->settings->subscriptions) {
        if (listens(subscription, tenant, type))
            return true;
    }
    return false;
}

void events_make(const struct jobs *jobs, struct txn *txn, struct list *made, struct event event)
{
    struct buf payload = buf_in(txn->arena);

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "type", event.type);
    json_put_time(&payload, "at", txn->now_ms);
    json_put_raw(&payload, "data", event.data);
    json_end_object(&payload);

    LIST_EACH (struct subscription, subscription, &jobs->settings->subscriptions) {
        if (!listens(subscription, event.tenant, event.type))
            continue;

        struct job *job = arena_alloc(txn->arena, sizeof *job);

        *job = (struct job){
            .id = txn_new_id(txn),
            .tenant = subscription->tenant,
            .queue = subscription->queue,
            .priority = JOB_DEFAULT_PRIORITY,
            .flags = JOB_IS_EVENT,
            .reference = event.reference,
            .payload = buf_slice(&payload),
        };
        job_admit(job, moment_of(txn), txn->now_ms, 0);
        list_append(made, job);
    }
}
