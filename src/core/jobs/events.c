#include "core/jobs/events.h"

#include "base/json/write.h"
#include "core/jobs/store/person_index.h"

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
    struct list own = list_in(txn->arena);

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "type", event.type);
    json_put_time(&payload, "at", txn->now_ms);
    json_put_raw(&payload, "data", event.data);
    json_end_object(&payload);

    LIST_EACH (struct subscription, subscription, &jobs->settings->subscriptions) {
        if (!listens(subscription, event.tenant, event.type))
            continue;

        struct job model = {
            .tenant = subscription->tenant,
            .queue = subscription->queue,
            .priority = JOB_DEFAULT_PRIORITY,
            .flags = JOB_IS_EVENT,
            .reference = event.reference,
            .payload = buf_slice(&payload),
        };

        list_append(&own, jobs_make(txn, model, 0));
    }

    if (event.person != NULL)
        person_index_add(txn, &own, event.person);
    LIST_EACH (struct job, job, &own)
        list_append(made, job);
}
