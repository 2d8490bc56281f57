#include "core/jobs/maintenance.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/updates/updates.h"

#define SLICE 200
#define PAUSE_MS 1

static const struct db_column columns[] = {
    DB_COLUMN(struct recompute, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct recompute, from_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_reviews", struct recompute, columns);

struct recompute *recompute_lock(struct txn *txn, const char *tenant)
{
    struct list only = list_of(txn->arena, tenant);
    struct map locked = db_claim_named(txn->db, txn->arena, &table, &only);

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

/* A step back, or a higher rank for the same status, is the map's news and not the parcel's. A
 * problem's rank says nothing of how far the parcel has come. */
static bool is_further_than_told(const struct parcel *parcel)
{
    const struct position *now = &parcel->position;
    const struct position *told = &parcel->told;

    return now->leg > told->leg || now->meaning.rank > told->meaning.rank ||
           (status_traits[told->meaning.status].sort == SORT_PROBLEM &&
            now->cause == list_at(&parcel->trail, parcel->trail.count - 1));
}

static void refold(struct parcel_update *parcel_update, struct parcel *parcel)
{
    enum parcel_status before = parcel->position.meaning.status;

    if (parcel_update_settle(parcel_update, parcel) && parcel->position.meaning.status != before &&
        is_further_than_told(parcel))
        parcel_update_notify(parcel_update, parcel);
}

/* Returns whether more is to come. */
static bool recompute_slice(const struct tracking *tracking, struct txn *txn, const char *tenant)
{
    struct recompute *recompute = recompute_lock(txn, tenant);
    struct parcel_update parcel_update = parcel_update_open(tracking, txn);

    if (recompute->from_id == 0)
        return false;

    struct db_args ids = parcel_store_from(txn, tenant, recompute->from_id, SLICE);

    recompute->from_id = ids.count == SLICE ? ids.values[SLICE - 1].integer + 1 : 0;
    save(txn, recompute);

    parcel_update.parcels = parcel_store_fetch(txn, ids, DB_LOCK);
    parcels_read_event_logs(&parcel_update.code_cache, &parcel_update.parcels);
    LIST_EACH (struct parcel, parcel, &parcel_update.parcels)
        refold(&parcel_update, parcel);
    parcel_update_close(&parcel_update);
    return recompute->from_id != 0;
}

static void forecast_parcel(const struct parcel_update *parcel_update, struct parcel *parcel,
                            struct forecast *forecast)
{
    enum parcel_status before = parcel->position.meaning.status;

    parcel->position = fold(&parcel->trail);
    if (parcel->position.meaning.status == before)
        return;
    forecast->parcels++;
    if (is_further_than_told(parcel))
        forecast->notices += parcel_update_count_notices(parcel_update, parcel);
}

/* Returns the id to go on from, or 0. */
static int64_t forecast_slice(struct parcel_update *parcel_update, const struct code *code,
                              int64_t from_id, struct forecast *forecast)
{
    struct db_args ids = parcel_store_from(parcel_update->txn, code->tenant, from_id, SLICE);
    int64_t next_id = ids.count == SLICE ? ids.values[SLICE - 1].integer + 1 : 0;
    struct list parcels = parcel_store_fetch(parcel_update->txn, ids, DB_NO_LOCK);
    struct code_cache_entry *entry =
        code_cache_entry(&parcel_update->code_cache, code->tenant, code->carrier, code->code);

    code_cache_read(&parcel_update->code_cache);
    entry->code.meaning = code->meaning;
    parcels_read_event_logs(&parcel_update->code_cache, &parcels);
    LIST_EACH (struct parcel, parcel, &parcels)
        forecast_parcel(parcel_update, parcel, forecast);
    return next_id;
}

struct forecast recompute_forecast(const struct tracking *tracking, struct txn *txn,
                                   const struct code *code, int64_t from_id)
{
    struct forecast forecast = { 0 };

    do {
        /* An arena for each slice, so that a million parcels take no more memory than a few. */
        struct txn slice = { .db = txn->db, .arena = arena_new(), .now_ms = txn->now_ms };
        struct parcel_update parcel_update = parcel_update_open(tracking, &slice);

        from_id = forecast_slice(&parcel_update, code, from_id, &forecast);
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
    static const struct job_handler handler = { .noun = "a review of parcels", .start = start };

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
