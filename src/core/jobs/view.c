#include "core/jobs/view.h"

#include "base/crypto.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/uuid.h"
#include "core/api/precondition.h"
#include "core/api/request.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"

/* This is about the size of a job without its payload, so that the reply is allocated once. */
#define USUAL_OVERHEAD 640

static void put_payload(struct buf *out, const struct job *job)
{
    if ((job->flags & JOB_IS_OPAQUE) != 0)
        json_put_text(out, "payload_base64", base64_encode(out->arena, job->payload));
    else
        json_put_raw(out, "payload", job->payload);
}

static void put_tags(struct buf *out, const struct job *job, bool is_masked)
{
    json_begin_array(out, "tags");
    if (job->tags != NULL) {
        for (struct json_walk walk = json_walk(slice_of(job->tags)); json_next(&walk);) {
            const char *tag = arena_text(out->arena, json_decode(out->arena, walk.value));

            json_put_text(out, NULL, mask_if(out->arena, tag, is_masked));
        }
    }
    json_end_array(out);
}

const char *job_view_blocker(const struct job *job)
{
    if (!job_is_blocked(job))
        return NULL;
    if ((job->blocked_by & BLOCKED_BY_GROUP) != 0)
        return "group";
    return job->blocked_by == BLOCKED_BY_UNIQUE ? "unique" : "steps";
}

enum job_view job_view_for(const struct caller *caller)
{
    return caller_is_masked(caller) ? VIEW_MASKED : VIEW_WHOLE;
}

void job_view_put_unclosed(struct txn *txn, struct buf *out, struct job *job, enum job_view view)
{
    bool is_masked = view == VIEW_MASKED;

    if (view == VIEW_WHOLE && job->payload.data == NULL) {
        struct list only = list_of(txn->arena, job);

        job_store_load_payloads(txn, &only);
    }

    if (!is_masked && (job->flags & JOB_HAS_RESULT) != 0) {
        struct list only = list_of(txn->arena, job);

        job_store_load_results(txn, &only);
    }

    buf_reserve(out, USUAL_OVERHEAD + job->payload.size);
    json_begin_object(out, NULL);
    json_put_id(out, "id", job->id);
    json_put_text(out, "queue", job->queue);
    json_put_text(out, "state", job_state_names[job->state]);
    json_put_text(out, "blocked_by", job_view_blocker(job));
    if (is_masked)
        json_put_raw(out, "payload", NO_SLICE);
    else if (view != VIEW_WITHOUT_PAYLOAD)
        put_payload(out, job);
    json_put_raw(out, "result", is_masked ? NO_SLICE : job->result);
    json_put_int(out, "priority", job->priority);
    json_put_text(out, "key", mask_if(txn->arena, job->idempotency_key, is_masked));
    json_put_text(out, "reference", mask_if(txn->arena, job->reference, is_masked));
    json_put_text(out, "name", mask_if(txn->arena, job->name, is_masked));
    json_put_text(out, "group", mask_if(txn->arena, job->group, is_masked));
    put_tags(out, job, is_masked);
    json_put_text(out, "unique", mask_if(txn->arena, job->unique, is_masked));
    json_put_text(out, "batch", uuid_of_id(txn->arena, job->batch_id));
    json_put_text(out, "step", mask_if(txn->arena, job->step, is_masked));
    json_put_date(out, "scheduled_for", job->scheduled_for);
    json_put_raw(out, "retry", slice_of(job->retry));
    json_put_time(out, "created_at", job->created_at);
    json_put_time(out, "run_at", job->run_at);
    json_put_time(out, "lease_expires_at", job->state == JOB_RUNNING ? job->wake_at : 0);
    json_put_time(out, "finished_at", job->finished_at);
    precondition_put_etag(out, job->finished_at);
    history_put(out, job, is_masked ? MASK_ERRORS : MASK_NOTHING);
}

void job_view_put(struct txn *txn, struct buf *out, struct job *job, enum job_view view)
{
    job_view_put_unclosed(txn, out, job, view);
    json_end_object(out);
}

void job_view_put_work(struct buf *out, const struct job *job)
{
    json_put_id(out, "id", job->id);
    json_put_int(out, "attempt", job->attempt);
    put_payload(out, job);
    json_put_text(out, "reference", job->reference);
    json_put_text(out, "batch", uuid_of_id(out->arena, job->batch_id));
    if (job->name != NULL)
        json_put_text(out, "name", job->name);
    if (job->group != NULL)
        json_put_text(out, "group", job->group);
    if (job->step != NULL)
        json_put_text(out, "step", job->step);
    if (job->inputs.data != NULL)
        json_put_raw(out, "inputs", job->inputs);
    if (job->scheduled_for != 0)
        json_put_date(out, "scheduled_for", job->scheduled_for);
    if (job->actions != NULL)
        json_put_time(out, "retried_at", job->first_due_at);
}

void health_view_put_members(struct buf *out, const struct health *health, int64_t now_ms)
{
    bool is_probed = health->state != HEALTH_UP && health->rest_ms != UNLIMITED;

    json_put_text(out, "state", health_state_names[health->state]);
    json_put_time(out, "since", health->changed_at);
    json_put_text(out, "class", error_class_names[health->error_class]);
    json_put_text(out, "error", health->error);
    json_put_time(out, "probe_at", is_probed ? max_i64(health->probe_at, now_ms) : 0);
}

void job_view_reply(struct txn *txn, struct op *op, void *job)
{
    job_view_put(txn, &op->reply, job, job_view_for(request_of(op)->caller));
}
