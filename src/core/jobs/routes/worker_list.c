/* The route that lists the workers which have asked for work lately, or are running a job. */
#include "core/jobs/routes/routes.h"

#include <stdlib.h>

#include "base/json/write.h"
#include "base/text/mask.h"
#include "core/api/page.h"
#include "core/jobs/store/job_store.h"

#define LATELY_MS (5 * MINUTE_MS)
#define MOST_ROWS 10000
#define MOST_RUNNING_JOBS 10000

static const struct db_column running_columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(queue, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(started_at, FIELD_INT64, COLUMN_FIXED),
    JOB_COLUMN(worker_id, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table running_table = DB_TABLE("bida_jobs", struct job, running_columns);

/* Maps each worker's id to a list of jobs, and adds the ids to `ids`. */
static struct map running_by_worker(struct txn *txn, const char *tenant, struct db_args *ids)
{
    struct map by_worker = map_in(txn->arena);
    struct list running = db_select(
        txn->db, txn->arena, &running_table,
        BY_CLOCK "WHERE state = ? AND clock_at > 0 AND tenant = ? AND worker_id <> 0 LIMIT ?",
        DB_ARGS(db_int(JOB_RUNNING), db_text(tenant), db_int(MOST_RUNNING_JOBS)));

    LIST_EACH (struct job, job, &running) {
        struct list *own = map_get_id(&by_worker, job->worker_id);

        if (own == NULL) {
            own = arena_alloc(txn->arena, sizeof *own);
            *own = list_in(txn->arena);
            map_put_id(&by_worker, job->worker_id, own);
            db_args_add(ids, db_int(job->worker_id));
        }
        list_append(own, job);
    }
    return by_worker;
}

static int compare_workers(const struct worker_row *left, const struct worker_row *right)
{
    int order = strcmp(left->host, right->host);

    return order != 0 ? order : strcmp(left->name, right->name);
}

static int by_worker_and_queue(const void *a, const void *b)
{
    const struct worker_row *left = *(void *const *)a;
    const struct worker_row *right = *(void *const *)b;
    int order = compare_workers(left, right);

    return order != 0 ? order : strcmp(left->queue, right->queue);
}

static void put_running(struct op *op, const struct list *running)
{
    struct buf *out = &op->reply;

    LIST_EACH (struct job, job, running) {
        json_begin_object(out, NULL);
        json_put_id(out, "id", job->id);
        json_put_text(out, "queue", job->queue);
        json_put_text(out, "name",
                      mask_if(out->arena, job->name, caller_is_masked(request_of(op)->caller)));
        json_put_time(out, "started_at", job->started_at);
        json_end_object(out);
    }
}

/* `rows` are those of one worker. */
static void put_worker(struct op *op, const struct list *rows, const struct map *running)
{
    const struct worker_row *first = list_first(*rows);
    struct buf *out = &op->reply;
    int64_t seen_at = 0;

    json_begin_object(out, NULL);
    json_put_text(out, "host", first->host);
    json_put_text(out, "worker", *first->name == '\0' ? NULL : first->name);
    json_begin_array(out, "queues");
    LIST_EACH (struct worker_row, row, rows) {
        json_put_text(out, NULL, row->queue);
        seen_at = max_i64(seen_at, row->seen_at);
    }
    json_end_array(out);
    json_put_time(out, "seen_at", seen_at);

    json_begin_array(out, "running");
    LIST_EACH (struct worker_row, row, rows) {
        const struct list *own = map_get_id(running, row->id);

        if (own != NULL)
            put_running(op, own);
    }
    json_end_array(out);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const char *tenant = request_of(op)->caller->tenant;
    struct list recent = worker_registry_recent(txn, tenant, txn->now_ms - LATELY_MS, MOST_ROWS);
    struct db_args ids = db_args_in(txn->arena, recent.count + MOST_RUNNING_JOBS);
    struct map running = running_by_worker(txn, tenant, &ids);

    LIST_EACH (struct worker_row, row, &recent)
        db_args_add(&ids, db_int(row->id));
    db_ids_make_distinct(&ids);

    struct list rows = worker_registry_fetch(txn, ids);
    struct list own = list_in(txn->arena);

    qsort(list_slots(&rows), rows.count, sizeof(void *), by_worker_and_queue);
    page_begin(&op->reply);
    for (size_t i = 0; i < rows.count; i++) {
        list_append(&own, rows.items[i]);
        if (i + 1 == rows.count || compare_workers(rows.items[i], rows.items[i + 1]) != 0) {
            put_worker(op, &own, &running);
            own = list_in(txn->arena);
        }
    }
    page_end(&op->reply, NULL);
}

const struct route worker_list_routes[] = {
    { "GET", "/v1/workers", MAY_READ, .kind = OP_READ(run_list) },
    { 0 },
};
