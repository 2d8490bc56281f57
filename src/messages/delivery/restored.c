#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"

#define SLICE 500

#define MAY_BE_SENT "the store was restored, and this may have been sent after the backup was made"
#define MAY_BE_UNWANTED "the store was restored, and the opt-outs since the backup are lost"

static void stop_as_unknown(const struct messages *messages, struct txn *txn, struct job *job)
{
    struct verdict verdict = { .class = CLASS_UNKNOWN, .error = MAY_BE_SENT, .is_final = true };
    struct retry_policy policy = jobs_policy(messages->jobs, txn, job);

    if (job->state == JOB_RUNNING)
        job_fail(job, moment_of(txn), verdict, &policy);
    else
        job_refuse(job, moment_of(txn), CLASS_UNKNOWN, MAY_BE_SENT);
}

void messages_stop_as_restored(const struct messages *messages, struct txn *txn, struct db_args ids)
{
    struct list jobs = job_store_fetch(txn, ids, DB_LOCK);
    struct list stopped = list_in(txn->arena);

    LIST_EACH (struct job, job, &jobs) {
        if (job->state == JOB_WAITING) {
            stop_as_unknown(messages, txn, job);
            job->flags |= JOB_STOPPED_BY_RESTORE;
            list_append(&stopped, job);
        }
    }
    jobs_save(messages->jobs, txn, &stopped);
}

static void secure_slice(const struct messages *messages, struct txn *txn, struct db_args ids,
                         struct restore_mark *mark)
{
    struct list queued = message_store_read(txn, ids, DB_LOCK);
    struct list stopped = list_in(txn->arena);

    LIST_EACH (struct message, message, &queued) {
        struct job *job = message->job;

        if (job->state == JOB_RUNNING || job->first_due_at <= txn->now_ms) {
            stop_as_unknown(messages, txn, job);
            mark->counts[UNDECIDED_MESSAGES]++;
        } else if (message->kind == KIND_PROMOTION) {
            job_refuse(job, moment_of(txn), CLASS_CONTENT, MAY_BE_UNWANTED);
            mark->counts[UNDECIDED_PROMOTIONS]++;
        } else {
            continue;
        }
        job->flags |= JOB_STOPPED_BY_RESTORE;
        list_append(&stopped, job);
    }
    jobs_save(messages->jobs, txn, &stopped);
}

/* The cursor's index counts through each tenant's channels. */
bool messages_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                              struct restore_mark *mark)
{
    const struct messages *messages = AS_FEATURE(messages, self);
    struct list in_use = counters_list(txn, MESSAGE_COUNTS, NULL);

    if (cursor->index >= in_use.count)
        return false;

    const struct counts *counts = list_at(&in_use, cursor->index);
    struct db_args ids = DB_NO_ARGS;

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct queue_range range = { counts->tenant, channels[channel]->queue,
                                     job_outcome_of(JOB_WAITING), cursor->after_id };

        if (strcmp(counts->subject, channel_names[channel]) == 0)
            ids = job_store_queue_ids(txn, range, SLICE);
    }

    if (ids.count == 0) {
        *cursor = (struct restore_cursor){ .index = cursor->index + 1 };
    } else {
        cursor->after_id = ids.values[ids.count - 1].integer;
        secure_slice(messages, txn, ids, mark);
    }
    return true;
}
