#include "base/crypto.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"

struct topic_row {
    const char *name;
    int64_t message_id;
    int64_t after_id; /* It equals the after_id of that message. */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct topic_row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct topic_row, message_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct topic_row, after_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_topics", struct topic_row, columns);

/* The name is a digest, as the three parts together can be too long for a key. */
static const char *name_of(struct arena *arena, const struct message *message)
{
    const char *parts =
        arena_printf(arena, "%s\n%s\n%s", message->tenant, message->recipient, message->topic);

    return crypto_sha256_hex(arena, slice_of(parts));
}

static struct list names_of(struct txn *txn, const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct message, message, messages)
        list_append(&names, name_of(txn->arena, message));
    return names;
}

/* Locks the jobs of the latest messages, and returns them by id. A message that has fallen back is
 * represented by the last of its chain. */
static struct map lock_latest(struct txn *txn, const struct list *rows)
{
    struct db_args ids = db_args_in(txn->arena, rows->count);

    LIST_EACH (struct topic_row, row, rows) {
        if (row->message_id != 0)
            db_args_add(&ids, db_int(row->message_id));
    }

    struct map jobs = job_store_by_id(txn, ids, DB_LOCK);

    for (size_t i = 0; i < ids.count; i++) {
        const struct job *job = map_get_id(&jobs, ids.values[i].integer);

        if (job != NULL && (job->flags & JOB_HAS_FALLEN_BACK) != 0) {
            const struct message *last = message_store_lock_last_of_chain(txn, job->id);

            map_put_id(&jobs, job->id, last == NULL ? NULL : last->job);
        }
    }
    return jobs;
}

/* Returns whether the job changed. */
static bool withdraw(struct txn *txn, struct job *job, const char *reason)
{
    /* If it turns out to be undelivered, its fallback would bring old news. */
    if (job->state == JOB_SUCCEEDED && (job->flags & JOB_HAS_FALLBACK) != 0) {
        job->flags &= ~JOB_HAS_FALLBACK;
        return true;
    }
    if (message_state_of(job) != MESSAGE_HELD)
        return job_withdraw(job, moment_of(txn), "topic", reason);
    job->flags |= JOB_IS_WITHDRAWN;
    job_cancel(job, moment_of(txn), "topic", reason);
    return true;
}

/* Returns whether the older job changed. */
static bool replace(struct txn *txn, struct topic_row *row, struct job *older,
                    struct message *newer)
{
    const char *reason = arena_printf(txn->arena, "replaced by message %" PRId64, newer->id);

    row->message_id = newer->id;
    if (older == NULL || older->state == JOB_SUCCEEDED)
        row->after_id = 0;
    else if (older->state == JOB_RUNNING)
        row->after_id = older->id;
    newer->after_id = row->after_id;

    return older != NULL && withdraw(txn, older, reason);
}

void topics_replace(const struct messages *messages, struct txn *txn, const struct list *made)
{
    struct list newer = list_in(txn->arena);
    struct list changed = list_in(txn->arena);

    LIST_EACH (struct message, message, made) {
        const struct job *job = message->job;
        bool goes_out =
            job->state == JOB_WAITING || (message->fallbacks != NULL && !job->is_unwelcome);

        /* A fallback belongs to its topic through the first message of its chain. */
        if (message->topic != NULL && message->fallback_of == 0 && goes_out)
            list_append(&newer, message);
    }

    struct list names = names_of(txn, &newer);
    struct map by_name = db_lock_named(txn->db, txn->arena, &table, &names);
    struct list rows = map_pick(&by_name, &names);
    struct map jobs = lock_latest(txn, &rows);

    for (size_t i = 0; i < newer.count; i++) {
        struct message *message = newer.items[i];
        struct topic_row *row = map_get(&by_name, slice_of(list_at(&names, i)));
        struct job *older = map_get_id(&jobs, row->message_id);

        if (replace(txn, row, older, message) && older->original != NULL)
            list_append(&changed, older);
        map_put_id(&jobs, message->id, message->job);
    }
    db_write(txn->db, &table, DB_UPDATE, &rows);
    jobs_save(messages->jobs, txn, &changed);
}

void topics_withdraw(const struct messages *messages, struct txn *txn, const struct list *addresses,
                     const char *reason)
{
    struct list names = names_of(txn, addresses);
    struct map by_name = db_fetch_named(txn->db, txn->arena, &table, &names, DB_LOCK);
    struct list rows = map_pick(&by_name, &names);
    struct map jobs = lock_latest(txn, &rows);
    struct list changed = list_in(txn->arena);

    LIST_EACH (struct topic_row, row, &rows) {
        struct job *job = map_get_id(&jobs, row->message_id);

        if (job != NULL && withdraw(txn, job, reason))
            list_append(&changed, job);
    }
    jobs_save(messages->jobs, txn, &changed);
}

void topics_forget(struct txn *txn, const struct list *gone)
{
    LIST_EACH (struct message, message, gone) {
        if (message->topic == NULL)
            continue;
        db_exec(txn->db, "DELETE FROM bida_topics WHERE name = ? AND message_id = ?",
                DB_ARGS(db_text(name_of(txn->arena, message)), db_int(message->id)));
    }
}
