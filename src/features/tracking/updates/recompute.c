#include "core/jobs/maintenance.h"
#include "features/tracking/updates/updates.h"

#define PARCELS_PER_SLICE 200
#define PAUSE_MS 1

static const struct db_column columns[] = {
    DB_COLUMN(struct recompute, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct recompute, from_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_reviews", struct recompute, columns);

struct recompute *recompute_lock(struct txn *txn, const char *tenant)
{
    struct list only = list_of(txn->arena, tenant);
    struct map locked = db_lock_named(txn->db, txn->arena, &table, &only);

    return map_get(&locked, slice_of(tenant));
}

static void save(struct txn *txn, const struct recompute *recompute)
{
    struct list only = list_of(txn->arena, recompute);

    db_write(txn->db, &table, DB_UPDATE, &only);
}

void recompute_from(const struct tracking *tracking, struct txn *txn, struct recompute *recompute,
                    int64_t parcel_id)
{
    struct job model = {
        .tenant = SYSTEM_TENANT,
        .queue = tracking->recompute_queue.name,
        .payload = slice_of(recompute->tenant),
    };

    if (recompute->from_id == 0)
        jobs_save_one(tracking->jobs, txn, jobs_make(txn, model, 0));
    recompute->from_id =
        recompute->from_id == 0 ? parcel_id : min_i64(recompute->from_id, parcel_id);
    save(txn, recompute);
}

bool recompute_is_under_way(struct txn *txn, const char *tenant)
{
    return db_query_int(txn->db, "SELECT from_id FROM bida_reviews WHERE tenant = ?",
                        DB_ARGS(db_text(tenant))) != 0;
}

/* A step back, or a higher rank for the same status, comes from the map and not from the parcel. A
 * problem's rank says nothing of how far the parcel has come. */
static bool is_further_than_notified(const struct parcel *parcel)
{
    const struct position *now = &parcel->position;
    const struct position *notified = &parcel->notified;

    return now->leg > notified->leg || now->meaning.rank > notified->meaning.rank ||
           (status_traits[notified->meaning.status].category == CATEGORY_PROBLEM &&
            now->cause == list_at(&parcel->events, parcel->events.count - 1));
}

static void recompute_parcel(struct parcel_update *update, struct parcel *parcel)
{
    enum parcel_status before = parcel->position.meaning.status;

    if (parcel_update_derive(update, parcel) && parcel->position.meaning.status != before &&
        is_further_than_notified(parcel))
        parcel_update_notify(update, parcel);
}

/* Returns whether more is to come. */
static bool recompute_slice(const struct tracking *tracking, struct txn *txn, const char *tenant)
{
    struct recompute *recompute = recompute_lock(txn, tenant);
    struct parcel_update update = parcel_update_open(tracking, txn);

    if (recompute->from_id == 0)
        return false;

    struct db_args ids = parcel_store_from(txn, tenant, recompute->from_id, PARCELS_PER_SLICE);

    recompute->from_id =
        ids.count == PARCELS_PER_SLICE ? ids.values[PARCELS_PER_SLICE - 1].integer + 1 : 0;
    save(txn, recompute);

    update.parcels = parcel_store_fetch(txn, ids, DB_LOCK);
    parcels_read_event_logs(&update.cache, &update.parcels);
    LIST_EACH (struct parcel, parcel, &update.parcels)
        recompute_parcel(&update, parcel);
    parcel_update_close(&update);
    return recompute->from_id != 0;
}

static void forecast_parcel(const struct parcel_update *update, struct parcel *parcel,
                            struct forecast *forecast)
{
    enum parcel_status before = parcel->position.meaning.status;

    parcel->position = derive_position(&parcel->events);
    if (parcel->position.meaning.status == before)
        return;
    forecast->parcels++;
    if (is_further_than_notified(parcel))
        forecast->notices += parcel_update_count_notices(update, parcel);
}

/* Returns the id to go on from, or 0. */
static int64_t forecast_slice(struct parcel_update *update, const struct code *code,
                              int64_t from_id, struct forecast *forecast)
{
    struct db_args ids = parcel_store_from(update->txn, code->tenant, from_id, PARCELS_PER_SLICE);
    int64_t next_id =
        ids.count == PARCELS_PER_SLICE ? ids.values[PARCELS_PER_SLICE - 1].integer + 1 : 0;
    struct list parcels = parcel_store_fetch(update->txn, ids, DB_NO_LOCK);
    struct code_cache_entry *entry =
        code_cache_entry(&update->cache, code->tenant, code->carrier, code->code);

    code_cache_read(&update->cache);
    entry->code.meaning = code->meaning;
    parcels_read_event_logs(&update->cache, &parcels);
    LIST_EACH (struct parcel, parcel, &parcels)
        forecast_parcel(update, parcel, forecast);
    return next_id;
}

struct forecast recompute_forecast(const struct tracking *tracking, struct txn *txn,
                                   const struct code *code, int64_t from_id)
{
    struct forecast forecast = { 0 };

    do {
        /* Each slice has an arena, so that a million parcels take no more memory than a few. */
        struct txn slice = {
            .db = txn->db, .arena = arena_new(), .now_ms = txn->now_ms, .date_ms = txn->date_ms
        };
        struct parcel_update update = parcel_update_open(tracking, &slice);

        from_id = forecast_slice(&update, code, from_id, &forecast);
        arena_free(slice.arena);
    } while (from_id != 0);
    return forecast;
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)runner;
    LIST_EACH (struct job, job, started) {
        if (recompute_slice(context, txn, arena_text(txn->arena, job->payload)))
            job_snooze(job, moment_of(txn), PAUSE_MS);
        else
            job_succeed(job, moment_of(txn));
    }
}

struct queue recompute_queue(struct tracking *tracking)
{
    static const struct job_handler handler = { .noun = "parcel status update", .start = start };

    return (struct queue){
        .tenant = SYSTEM_TENANT,
        .name = "@reviews",
        .retry = retry_default,
        .concurrency = 1, /* so that a commit has one slice */
        .works_while_paused = true,
        .handler = &handler,
        .handler_context = tracking,
    };
}
