#include "base/json/write.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/jobs/store/person_index.h"
#include "core/jobs/view.h"
#include "messages/records/store.h"
#include "messages/records/view.h"

#define CALLBACK_MAX_PAYLOAD (64 * KIB)

struct callbacks callbacks_read(struct fields *body)
{
    struct callbacks callbacks = { .batch_payload =
                                       fields_raw(body, "payload", BATCH_MAX_PAYLOAD) };

    for (enum callback_event event = 0; event < CALLBACK_COUNT; event++) {
        struct fields entry;

        fields_open_child(&entry, body, callback_names[event]);
        callbacks.queues[event] = fields_text(&entry, "queue", QUEUE_NAME_MAX_SIZE);
        callbacks.payloads[event] = fields_raw(&entry, "payload", CALLBACK_MAX_PAYLOAD);
        queue_check_name(&entry, "queue", callbacks.queues[event]);
        if (entry.present_count > 0)
            fields_require(&entry, "queue");
        fields_close(&entry);
    }
    return callbacks;
}

bool callbacks_use_queues(struct jobs *jobs, struct txn *txn, const char *tenant,
                          const struct callbacks *callbacks, struct err *err)
{
    for (enum callback_event event = 0; event < CALLBACK_COUNT; event++) {
        const char *queue = callbacks->queues[event];

        if (queue != NULL && !jobs_use_queue(jobs, txn, tenant, queue, err))
            return false;
    }
    return true;
}

/* Returns the person whose data it has written, or NULL. */
static const char *put_item(struct txn *txn, struct buf *out, struct job *job)
{
    json_put_name(out, slice_of("item"));
    if (!queue_is_builtin(job->queue)) {
        job_view_put(txn, out, job, job_view_in_event(job));
        return NULL;
    }

    struct list only = list_of(txn->arena, job);
    const struct message *message = list_first(message_store_of_jobs(txn, &only));

    if (message == NULL) {
        json_put_raw(out, NULL, NO_SLICE);
        return NULL;
    }
    message_view_put_in_event(out, message);
    return message->recipient;
}

static struct job *make(struct txn *txn, const struct batch *batch,
                        const struct callbacks *callbacks, enum callback_event event,
                        struct job *failed)
{
    struct buf payload = buf_in(txn->arena);
    const char *person = NULL;

    json_begin_object(&payload, NULL);
    json_put_text(&payload, "event", callback_names[event]);
    json_put_name(&payload, slice_of("batch"));
    batch_view_put(&payload, batch, false);
    json_put_raw(&payload, "payload", callbacks->payloads[event]);
    if (event == ON_CATCH && failed != NULL)
        person = put_item(txn, &payload, failed);
    json_end_object(&payload);

    struct job model = {
        .id = callbacks->job_ids[event],
        .tenant = batch->tenant,
        .queue = callbacks->queues[event],
        .priority = JOB_DEFAULT_PRIORITY,
        .reference = uuid_of_id(txn->arena, batch->id),
        .payload = buf_slice(&payload),
    };
    struct list made = list_of(txn->arena, jobs_make(txn, model, 0));

    if (person != NULL)
        person_index_add(txn, &made, person);
    return list_first(made);
}

void callbacks_make(struct jobs *jobs, struct txn *txn, const struct batch *batch, unsigned due,
                    struct job *failed)
{
    struct callbacks *callbacks = due == 0 ? NULL : callback_store_find(txn, batch->id);
    struct list made = list_in(txn->arena);

    for (enum callback_event event = 0; callbacks != NULL && event < CALLBACK_COUNT; event++) {
        if ((due & 1U << event) != 0 && callbacks->queues[event] != NULL) {
            list_append(&made, make(txn, batch, callbacks, event, failed));
            callbacks->job_ids[event] = 0;
        }
    }
    if (made.count > 0)
        callback_store_update(txn, callbacks);
    jobs_save(jobs, txn, &made);
}
