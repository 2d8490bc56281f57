/* The route that sums up a queue's ended jobs by name. It reads the jobs themselves, on a reader,
 * so running them costs nothing more. */
#include "core/jobs/routes/routes.h"

#include <stdlib.h>

#include "base/histogram.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/api/page.h"
#include "core/jobs/store/job_store.h"

#define DEFAULT_PERIOD_MS HOUR_MS
#define JOBS_PER_READ 5000
#define POINT_COUNT 60

/* The partial index needs "> 0". That comes last, because SQLite seeks to the first lower bound. */
#define ENDED_SINCE BY_CLOCK "WHERE state = ? AND clock_at >= ? AND clock_at > 0"

/* Further names are summed up under one. */
#define MOST_NAMES 1000
#define OTHER_NAMES "(other names)"

struct stats_request {
    int64_t since;
    const char *name; /* NULL: all */
};

/* The jobs that ended within one step of the period. */
struct point {
    int64_t succeeded;
    int64_t failed;
    int64_t run_ms; /* these two are sums over those that succeeded */
    int64_t wait_ms;
};

struct name_stats {
    const char *name; /* "" for the jobs that have none */
    int64_t failed;
    struct histogram run_ms; /* these two are of the attempts that succeeded */
    struct histogram wait_ms;
};

struct stats {
    const struct request *request;
    struct list names;
    struct map by_name;
    int64_t since;
    int64_t step_ms;
    struct point points[POINT_COUNT];
};

static const struct db_column columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(run_at, FIELD_INT64, COLUMN_FIXED),
    JOB_COLUMN(started_at, FIELD_INT64, COLUMN_FIXED),
    JOB_COLUMN(clock_at, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_jobs", struct job, columns);

static struct name_stats *stats_of(struct stats *stats, const char *name)
{
    if (stats->names.count >= MOST_NAMES && map_get(&stats->by_name, slice_of(name)) == NULL)
        name = OTHER_NAMES;

    struct name_stats *found = map_get(&stats->by_name, slice_of(name));

    if (found == NULL) {
        found = arena_zalloc(stats->names.arena, sizeof *found);
        found->name = arena_strdup(stats->names.arena, name);
        map_put(&stats->by_name, slice_of(name), found);
        list_append(&stats->names, found);
    }
    return found;
}

static void add_job(struct stats *stats, const struct job *job, enum job_state state)
{
    int64_t finished_at = job->clock_at % KEPT_CLOCK_SHIFT;
    int64_t index = min_i64((finished_at - stats->since) / stats->step_ms, POINT_COUNT - 1);
    struct name_stats *own = stats_of(stats, text_or(job->name, ""));
    struct point *point = &stats->points[index];

    if (state == JOB_FAILED) {
        own->failed++;
        point->failed++;
        return;
    }

    int64_t run_ms = job->started_at == 0 ? 0 : max_i64(0, finished_at - job->started_at);
    int64_t wait_ms = max_i64(0, job->started_at - job->run_at);

    histogram_add(&own->run_ms, run_ms);
    histogram_add(&own->wait_ms, wait_ms);
    point->succeeded++;
    point->run_ms += run_ms;
    point->wait_ms += wait_ms;
}

static void add_period(struct txn *txn, struct stats *stats, enum job_state state, int64_t from,
                       int64_t until)
{
    const char *wanted_name = INPUT_OF(stats_request, &stats->request->op)->name;
    struct arena *scratch = arena_new();
    struct list ended = db_select(
        txn->db, scratch, &table, ENDED_SINCE " AND clock_at <= ? AND tenant = ? AND queue = ?",
        DB_ARGS(db_int(state), db_int(from), db_int(until), db_text(stats->request->caller->tenant),
                db_text(stats->request->params[0])));

    LIST_EACH (struct job, job, &ended) {
        if (wanted_name == NULL || text_is(job->name, wanted_name))
            add_job(stats, job, state);
    }
    arena_free(scratch);
}

/* Returns where a read that starts at `from` should end, or 0 if no job is left. Many jobs can
 * share a time, so a read is bounded by times and not by a count. */
static int64_t end_of_read(struct txn *txn, enum job_state state, int64_t from, int64_t before)
{
    const char *sql = "SELECT MAX(clock_at) FROM (SELECT clock_at FROM bida_jobs " ENDED_SINCE
                      " AND clock_at < ? ORDER BY clock_at LIMIT ?) part";

    return db_query_int(
        txn->db, sql, DB_ARGS(db_int(state), db_int(from), db_int(before), db_int(JOBS_PER_READ)));
}

/* `shift` is 0 or KEPT_CLOCK_SHIFT. */
static void add_jobs(struct txn *txn, struct stats *stats, enum job_state state, int64_t shift)
{
    int64_t from = shift + stats->since;
    int64_t until;

    while ((until = end_of_read(txn, state, from, shift + KEPT_CLOCK_SHIFT)) != 0) {
        add_period(txn, stats, state, from, until);
        from = until + 1;
    }
}

static void put_percentiles(struct buf *out, const char *name, const struct histogram *histogram)
{
    json_begin_object(out, name);
    if (histogram->count == 0) {
        json_put_raw(out, "p50", NO_SLICE);
        json_put_raw(out, "p95", NO_SLICE);
    } else {
        json_put_int(out, "p50", histogram_percentile(histogram, 50));
        json_put_int(out, "p95", histogram_percentile(histogram, 95));
    }
    json_end_object(out);
}

static int by_name(const void *a, const void *b)
{
    const struct name_stats *left = *(void *const *)a;
    const struct name_stats *right = *(void *const *)b;

    return strcmp(left->name, right->name);
}

static void put_series(struct buf *out, const struct stats *stats)
{
    json_put_real(out, "step", (double)stats->step_ms / SECOND_MS);
    json_begin_array(out, "series");
    for (int64_t i = 0; i < POINT_COUNT; i++) {
        const struct point *point = &stats->points[i];

        json_begin_object(out, NULL);
        json_put_time(out, "at", stats->since + (i + 1) * stats->step_ms);
        json_put_int(out, "succeeded", point->succeeded);
        json_put_int(out, "failed", point->failed);
        json_put_int(out, "run_ms", point->run_ms / max_i64(1, point->succeeded));
        json_put_int(out, "wait_ms", point->wait_ms / max_i64(1, point->succeeded));
        json_end_object(out);
    }
    json_end_array(out);
}

static void read_stats(struct request *request, struct fields *query)
{
    struct stats_request *input = NEW_INPUT(stats_request, request);

    route_read_queue(request, query);
    input->since = fields_past_time(query, "since");
    input->name = fields_text(query, "name", JOB_MAX_LABEL);
    page_refuse_empty(query, "name");
}

static void run_stats(struct txn *txn, struct op *op)
{
    int64_t since = INPUT_OF(stats_request, op)->since;
    struct stats stats = {
        .request = request_of(op),
        .names = list_in(txn->arena),
        .by_name = map_in(txn->arena),
        .since = since != 0 ? since : txn->now_ms - DEFAULT_PERIOD_MS,
    };
    bool is_masked = caller_is_masked(stats.request->caller);
    struct buf *out = &op->reply;

    stats.step_ms = max_i64(1, (txn->now_ms - stats.since) / POINT_COUNT);
    add_jobs(txn, &stats, JOB_FAILED, 0);
    add_jobs(txn, &stats, JOB_SUCCEEDED, 0);
    add_jobs(txn, &stats, JOB_SUCCEEDED, KEPT_CLOCK_SHIFT);
    qsort(list_slots(&stats.names), stats.names.count, sizeof(void *), by_name);

    page_begin(out);
    LIST_EACH (struct name_stats, own, &stats.names) {
        json_begin_object(out, NULL);
        json_put_text(out, "name",
                      *own->name == '\0' ? NULL : mask_if(txn->arena, own->name, is_masked));
        json_put_int(out, "succeeded", own->run_ms.count);
        json_put_int(out, "failed", own->failed);
        put_percentiles(out, "run_ms", &own->run_ms);
        put_percentiles(out, "wait_ms", &own->wait_ms);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_text(out, "next", NULL);
    put_series(out, &stats);
    json_end_object(out);
}

const struct route stats_routes[] = {
    { "GET", "/v1/queues/{queue}/stats", MAY_READ, .read = read_stats, .kind = OP_READ(run_stats) },
    { 0 },
};
