/* Records how much work each tenant has had over the last day, for charts. A periodic job samples
 * the counts, and stores the samples that are not empty, so every node shows the same chart. */
#include "base/json/write.h"
#include "core/alerts/alerts.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"

#define RETENTION_MS DAY_MS
#define POINTS 60
#define SAMPLE_JOB_ID 9

/* Each age costs the writer one query. */
#define MAX_AGES_READ 200

/* These counters keep, for each tenant, the totals of all its samples so far. */
#define SAMPLED "sampled"

enum {
    SAMPLED_FINISHED,
    SAMPLED_FAILED
};

struct activity {
    const char *feature_name;
    struct jobs *jobs;
    int64_t interval_ms;
};

struct sample {
    int64_t taken_at;
    const char *tenant;
    int64_t finished; /* this and `failed` count since the previous sample */
    int64_t failed;
    int64_t oldest_age_ms;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct sample, taken_at, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct sample, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct sample, finished, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct sample, failed, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct sample, oldest_age_ms, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_samples", struct sample, columns);

struct sampling {
    const struct jobs *jobs;
    struct txn *txn;
    struct map by_tenant;
    struct list samples;
};

/* Returns NULL for an internal queue that users do not see. */
static struct sample *sample_for(struct sampling *sampling, const struct counts *queue)
{
    struct sample *sample = map_get(&sampling->by_tenant, slice_of(queue->tenant));

    if (queue_is_builtin(queue->subject) &&
        jobs_queue(sampling->jobs, queue->tenant, queue->subject)->title == NULL)
        return NULL;
    if (sample == NULL) {
        sample = arena_alloc(sampling->txn->arena, sizeof *sample);
        *sample = (struct sample){ .taken_at = sampling->txn->now_ms, .tenant = queue->tenant };
        map_put(&sampling->by_tenant, slice_of(queue->tenant), sample);
        list_append(&sampling->samples, sample);
    }
    return sample;
}

static void add_attempts(struct sampling *sampling)
{
    struct list queues = counters_list(sampling->txn, ATTEMPT_COUNTS, NULL);

    LIST_EACH (struct counts, queue, &queues) {
        struct sample *sample = sample_for(sampling, queue);

        if (sample == NULL)
            continue;
        sample->finished += queue->of[CLASS_NONE] + queue->of[COUNT_OF_DELETED];
        for (size_t i = CLASS_NONE + 1; i < CLASS_COUNT; i++)
            sample->failed += queue->of[i];
    }
}

static void add_ages(struct sampling *sampling)
{
    struct txn *txn = sampling->txn;
    struct list queues = counters_list(txn, JOB_COUNTS, NULL);
    size_t read_count = 0;

    LIST_EACH (struct counts, queue, &queues) {
        bool has_due = queue->of[JOB_WAITING] > queue->of[COUNT_OF_DELAYED];
        struct sample *sample = has_due ? sample_for(sampling, queue) : NULL;

        if (sample == NULL || read_count++ >= MAX_AGES_READ)
            continue;

        int64_t age_ms = job_store_oldest_due_age_ms(txn, queue->tenant, queue->subject);

        sample->oldest_age_ms = max_i64(sample->oldest_age_ms, age_ms);
    }
}

/* Turns the totals into the change since the last sample. Returns false if the sample is empty. */
static bool subtract_sampled(struct txn *txn, struct sample *sample)
{
    struct counts before = counters_read(txn, SAMPLED, sample->tenant, "");
    struct counts *change = counters_change(txn, SAMPLED, sample->tenant, "");

    sample->finished -= before.of[SAMPLED_FINISHED];
    sample->failed -= before.of[SAMPLED_FAILED];
    change->of[SAMPLED_FINISHED] += sample->finished;
    change->of[SAMPLED_FAILED] += sample->failed;
    return sample->finished + sample->failed + sample->oldest_age_ms > 0;
}

static int64_t take_samples(void *context, struct txn *txn)
{
    const struct activity *activity = AS_FEATURE(activity, context);
    struct sampling sampling = { activity->jobs, txn, map_in(txn->arena), list_in(txn->arena) };
    struct list kept = list_in(txn->arena);

    add_attempts(&sampling);
    add_ages(&sampling);
    LIST_EACH (struct sample, sample, &sampling.samples) {
        if (subtract_sampled(txn, sample))
            list_append(&kept, sample);
    }
    db_write(txn->db, &table, DB_INSERT_OR_ADD, &kept);
    db_delete_selected(txn->db, txn->arena, &table, "WHERE taken_at < ? ORDER BY taken_at LIMIT ?",
                       DB_ARGS(db_int(txn->now_ms - RETENTION_MS - HOUR_MS), db_int(PRUNE_SLICE)));

    /* Run at multiples of the interval, so that each step of a chart has equally many samples. */
    return activity->interval_ms - txn->now_ms % activity->interval_ms;
}

static void read_period(struct request *request, struct fields *query)
{
    int64_t *period_ms = request_new_input(request, sizeof *period_ms, NULL);

    *period_ms = fields_duration(query, "period", 2 * MINUTE_MS, RETENTION_MS, HOUR_MS);
}

static void put_job_totals(struct txn *txn, struct buf *out, const char *tenant)
{
    struct list queues = counters_list(txn, JOB_COUNTS, tenant);

    json_begin_object(out, "jobs");
    for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++) {
        int64_t total = 0;

        LIST_EACH (struct counts, queue, &queues)
            total += queue_is_builtin(queue->subject) ? 0 : queue->of[state];
        json_put_int(out, job_state_names[state], total);
    }
    json_end_object(out);
}

/* Sums the samples into `count` points, one for each step. */
static struct sample *read_points(struct txn *txn, const char *tenant, int64_t start_ms,
                                  int64_t step_ms, int64_t count)
{
    struct sample *points = arena_zalloc(txn->arena, (size_t)count * sizeof *points);
    struct list samples = db_select(
        txn->db, txn->arena, &table, "WHERE taken_at >= ? AND taken_at < ? AND tenant = ?",
        DB_ARGS(db_int(start_ms), db_int(start_ms + count * step_ms), db_text(tenant)));

    LIST_EACH (struct sample, sample, &samples) {
        struct sample *point = &points[(sample->taken_at - start_ms) / step_ms];

        point->finished += sample->finished;
        point->failed += sample->failed;
        point->oldest_age_ms = max_i64(point->oldest_age_ms, sample->oldest_age_ms);
    }
    return points;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct activity *activity = AS_FEATURE(activity, op->context);
    const char *tenant = request_of(op)->caller->tenant;
    int64_t period_ms = *(const int64_t *)op->input;
    int64_t interval_ms = activity->interval_ms;
    int64_t step_ms = (period_ms / POINTS + interval_ms - 1) / interval_ms * interval_ms;
    int64_t count = period_ms / step_ms;

    /* End with the latest sample that has surely been taken, or the last point would dip. */
    int64_t end_ms = (txn->now_ms - SECOND_MS / 2) / interval_ms * interval_ms + interval_ms;
    int64_t start_ms = end_ms - count * step_ms;
    const struct sample *points = read_points(txn, tenant, start_ms, step_ms, count);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    put_job_totals(txn, out, tenant);
    json_put_int(out, "step", step_ms / SECOND_MS);
    json_begin_array(out, "items");
    for (int64_t i = 0; i < count; i++) {
        json_begin_object(out, NULL);
        json_put_time(out, "at", start_ms + (i + 1) * step_ms - interval_ms);
        json_put_int(out, "finished", points[i].finished);
        json_put_int(out, "failed", points[i].failed);
        json_put_real(out, "oldest_due_age", (double)points[i].oldest_age_ms / SECOND_MS);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static const struct route routes[] = {
    { "GET", "/v1/activity", MAY_READ, .read = read_period, .kind = OP_READ(run_get) },
    { 0 },
};

static void init(void *self, struct node *node)
{
    struct activity *activity = AS_FEATURE(activity, self);
    int64_t interval_ms = min_i64(node->alerts->settings->thresholds.interval_ms, MINUTE_MS);

    activity->jobs = node->jobs;
    activity->interval_ms = (interval_ms + SECOND_MS - 1) / SECOND_MS * SECOND_MS;
    periodic_add(node->jobs,
                 (struct periodic_job){ SAMPLE_JOB_ID, "@sample", take_samples, activity });
}

const struct feature activity_feature = {
    .name = "activity",
    .size = sizeof(struct activity),
    .init = init,
    .routes = ROUTE_TABLES(routes),
};
