#include "core/jobs/unique.h"

#include "base/text/text.h"
#include "core/jobs/store/job_store.h"

struct unique_row {
    const char *name;
    int64_t job_id;

    /* These are not stored. */
    const char *taken_group; /* of its latest job while that matters, or "" for none; else NULL */
    bool has_job;
    struct job *unstarted;
    struct slice new_payload; /* for a job that is stored already */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct unique_row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct unique_row, job_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_uniques", struct unique_row, columns);

static const char *name_of_draft(struct arena *arena, const struct request *request,
                                 const struct draft *draft)
{
    return keys_full_name(arena, request->caller->tenant, request->params[0], draft->unique);
}

static const char *name_of_job(struct arena *arena, const struct job *job)
{
    return keys_full_name(arena, job->tenant, job->queue, job->unique);
}

/* A running job is not locked, as its worker's report may be in a commit that waits for us. */
static void lock_unstarted_jobs(struct uniques *uniques)
{
    struct txn *txn = uniques->txn;
    struct db_args ids = db_args_in(txn->arena, uniques->rows.count);

    LIST_EACH (struct unique_row, row, &uniques->rows)
        db_args_add(&ids, db_int(row->job_id));
    db_ids_make_distinct(&ids);

    struct list latest = job_store_fetch(txn, ids, DB_NO_LOCK);

    ids.count = 0;
    LIST_EACH (struct job, job, &latest) {
        if (job_is_unstarted(job))
            db_args_add(&ids, db_int(job->id));
    }

    struct map locked = job_store_by_id(txn, ids, DB_LOCK);
    struct map read = map_by_id(&latest);

    LIST_EACH (struct unique_row, row, &uniques->rows) {
        struct job *job = map_get_id(&locked, row->job_id);
        const struct job *last = map_get_id(&read, row->job_id);

        row->has_job = last != NULL;
        row->unstarted = job != NULL && job_is_unstarted(job) ? job : NULL;
        if (last != NULL && (row->unstarted != NULL || (last->flags & JOB_IS_IN_SEQUENCE) != 0))
            row->taken_group = text_or(last->group, "");
    }
}

struct uniques uniques_lock(struct jobs *jobs, struct txn *txn, const struct list *ops)
{
    struct uniques uniques = { .jobs = jobs, .txn = txn };
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        LIST_EACH (struct draft, draft, op->input) {
            if (draft->unique == NULL)
                continue;
            draft->creation.key_lasts_ms = 0; /* a run that was rolled back may have merged it */
            list_append(&names, name_of_draft(txn->arena, request_of(op), draft));
        }
    }
    uniques.by_name = db_lock_named(txn->db, txn->arena, &table, &names);
    uniques.rows = map_pick(&uniques.by_name, &names);
    lock_unstarted_jobs(&uniques);
    return uniques;
}

static enum rc refuse_group(struct request *request, const struct draft *draft, size_t index)
{
    struct err *err = &request->op.err;

    err_coded(
        err, RC_CONFLICT, "group_conflict",
        "the last job with the unique value \"%s\" has not ended, and is not in the same group",
        draft->unique);
    return request_has_list(request) ? err_at(err, "/%zu/group", index) : err_at(err, "/group");
}

enum rc uniques_check(const struct uniques *uniques, struct request *request)
{
    const struct list *drafts = request->op.input;
    struct arena *arena = uniques->txn->arena;
    struct map groups = map_in(arena);

    for (size_t i = 0; i < drafts->count && uniques->rows.count > 0; i++) {
        const struct draft *draft = drafts->items[i];

        if (draft->unique == NULL || !draft->creation.is_new)
            continue;

        struct slice name = slice_of(name_of_draft(arena, request, draft));
        const struct unique_row *row = map_get(&uniques->by_name, name);
        const char *taken = text_or(row->taken_group, map_get(&groups, name));
        const char *wanted = text_or(draft->group, "");

        if (taken != NULL && strcmp(taken, wanted) != 0)
            return refuse_group(request, draft, i);
        map_put(&groups, name, wanted);
    }
    return RC_OK;
}

struct job *uniques_merge(struct uniques *uniques, const struct request *request,
                          struct draft *draft)
{
    struct txn *txn = uniques->txn;
    struct unique_row *row =
        map_get(&uniques->by_name, slice_of(name_of_draft(txn->arena, request, draft)));
    struct job *job = row->unstarted;

    if (job == NULL)
        return NULL;

    int64_t run_at =
        min_i64(txn->now_ms + draft->debounce_ms, job->created_at + draft->debounce_max_ms);

    if (draft->debounce_ms > 0 && run_at > max_i64(txn->now_ms, job->run_at))
        job_put_off(job, moment_of(txn), run_at);
    if (job->original != NULL) {
        row->new_payload = draft->payload;
    } else {
        job->payload = draft->payload;
        job->payload_size = (int64_t)draft->payload.size;
    }

    /* The job knows only its own key, so it cannot release this one. */
    draft->creation.key_lasts_ms = max_i64(1, uniques->jobs->settings->key_retention_ms);
    draft->creation.is_merged = true;
    draft->creation.id = job->id;
    return job;
}

void uniques_add(struct uniques *uniques, struct job *job)
{
    struct unique_row *row =
        map_get(&uniques->by_name, slice_of(name_of_job(uniques->txn->arena, job)));

    row->job_id = job->id;
    row->taken_group = text_or(job->group, "");
    row->unstarted = job;
}

void uniques_save(struct uniques *uniques)
{
    struct txn *txn = uniques->txn;
    struct list renewed = list_in(txn->arena);
    struct list unused = list_in(txn->arena);
    struct list changed_jobs = list_in(txn->arena);

    LIST_EACH (struct unique_row, row, &uniques->rows) {
        if (row->unstarted == NULL) {
            if (!row->has_job)
                list_append(&unused, row);
        } else if (row->unstarted->original == NULL) {
            list_append(&renewed, row);
        } else if (row->new_payload.data != NULL) {
            job_store_replace_payload(txn, row->unstarted, row->new_payload);
            list_append(&changed_jobs, row->unstarted);
        }
    }
    db_write(txn->db, &table, DB_UPDATE, &renewed);
    db_write(txn->db, &table, DB_DELETE, &unused);
    jobs_save(uniques->jobs, txn, &changed_jobs);
}

bool unique_is_superseded(struct txn *txn, const struct job *job)
{
    if (job->unique == NULL || (job->flags & JOB_IS_IN_SEQUENCE) != 0)
        return false;

    int64_t latest_id = db_query_int(txn->db, "SELECT job_id FROM bida_uniques WHERE name = ?",
                                     DB_ARGS(db_text(name_of_job(txn->arena, job))));

    return latest_id != 0 && latest_id != job->id;
}

/* A row that is locked is passed over, as its post will renew or delete it. */
void uniques_forget(struct txn *txn, const struct list *deleted)
{
    struct list names = list_in(txn->arena);
    struct list gone = list_in(txn->arena);

    LIST_EACH (struct job, job, deleted) {
        if (job->unique != NULL)
            list_append(&names, name_of_job(txn->arena, job));
    }
    if (names.count == 0)
        return;

    struct map by_name = db_fetch_named(txn->db, txn->arena, &table, &names, DB_LOCK_FREE);
    struct list rows = map_pick(&by_name, &names);
    struct map by_id = map_by_id(deleted);

    LIST_EACH (struct unique_row, row, &rows) {
        if (map_get_id(&by_id, row->job_id) != NULL)
            list_append(&gone, row);
    }
    db_write(txn->db, &table, DB_DELETE, &gone);
}
