#include "features/tracking/updates/recompute.h"

#include "core/jobs/periodic.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/updates/parcel_update.h"

#define SLICE 200
#define PAUSE_MS 1

static const struct db_column columns[] = {
    DB_COLUMN(struct review, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct review, from_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_reviews", struct review, columns);

struct review *review_lock(struct txn *txn, const char *tenant)
{
    struct list only = list_of(txn->arena, tenant);
    struct map locked = db_claim_named(txn->db, txn->arena, &table, &only);

    return map_get(&locked, slice_of(tenant));
}

static void save(struct txn *txn, const struct review *review)
{
    struct list only = list_of(txn->arena, review);

    db_write(txn->db, &table, DB_UPDATE, &only);
}

void review_from(const struct tracking *tracking, struct txn *txn, struct review *review,
                 int64_t parcel_id)
{
    struct job model = {
        .tenant = SYSTEM_TENANT,
        .queue = tracking->review_queue.name,
        .payload = slice_of(review->tenant),
    };

    if (review->from_id == 0)
        jobs_save_one(tracking->jobs, txn, jobs_make(txn, model, 0));
    review->from_id = review->from_id == 0 ? parcel_id : min_i64(review->from_id, parcel_id);
    save(txn, review);
}

bool review_is_under_way(struct txn *txn, const char *tenant)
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

static void refold(struct desk *desk, struct parcel *parcel)
{
    enum parcel_status before = parcel->position.meaning.status;

    if (desk_settle(desk, parcel) && parcel->position.meaning.status != before &&
        is_further_than_told(parcel))
        desk_notify(desk, parcel);
}

/* Returns whether more is to come. */
static bool review_slice(const struct tracking *tracking, struct txn *txn, const char *tenant)
{
    struct review *review = review_lock(txn, tenant);
    struct desk desk = desk_open(tracking, txn);

    if (review->from_id == 0)
        return false;

    struct db_args ids = parcel_store_from(txn, tenant, review->from_id, SLICE);

    review->from_id = ids.count == SLICE ? ids.values[SLICE - 1].integer + 1 : 0;
    save(txn, review);

    desk_lock(&desk, ids);
    parcels_read_trails(&desk.atlas, &desk.parcels);
    LIST_EACH (struct parcel, parcel, &desk.parcels)
        refold(&desk, parcel);
    desk_close(&desk);
    return review->from_id != 0;
}

static void forecast_parcel(const struct desk *desk, struct parcel *parcel,
                            struct forecast *forecast)
{
    enum parcel_status before = parcel->position.meaning.status;

    parcel->position = fold(&parcel->trail);
    if (parcel->position.meaning.status == before)
        return;
    forecast->parcels++;
    if (is_further_than_told(parcel))
        forecast->notices += desk_count_notices(desk, parcel);
}

/* Returns the id to go on from, or 0. */
static int64_t forecast_slice(struct desk *desk, const struct code *code, int64_t from_id,
                              struct forecast *forecast)
{
    struct db_args ids = parcel_store_from(desk->txn, code->tenant, from_id, SLICE);
    int64_t next_id = ids.count == SLICE ? ids.values[SLICE - 1].integer + 1 : 0;
    struct list parcels = parcel_store_fetch(desk->txn, ids, DB_NO_LOCK);
    struct atlas_entry *entry = atlas_entry(&desk->atlas, code->tenant, code->carrier, code->code);

    atlas_read(&desk->atlas);
    entry->code.meaning = code->meaning;
    parcels_read_trails(&desk->atlas, &parcels);
    LIST_EACH (struct parcel, parcel, &parcels)
        forecast_parcel(desk, parcel, forecast);
    return next_id;
}

struct forecast review_forecast(const struct tracking *tracking, struct txn *txn,
                                const struct code *code, int64_t from_id)
{
    struct forecast forecast = { 0 };

    do {
        /* An arena for each slice, so that a million parcels take no more memory than a few. */
        struct txn slice = { .db = txn->db, .arena = arena_new(), .now_ms = txn->now_ms };
        struct desk desk = desk_open(tracking, &slice);

        from_id = forecast_slice(&desk, code, from_id, &forecast);
        arena_free(slice.arena);
    } while (from_id != 0);
    return forecast;
}

static void start(void *context, struct lane *lane, struct txn *txn, const struct list *started)
{
    (void)lane;
    LIST_EACH (struct job, job, started) {
        if (review_slice(context, txn, arena_text(txn->arena, job->payload)))
            job_snooze(job, moment_of(txn), PAUSE_MS);
        else
            job_succeed(job, moment_of(txn));
    }
}

struct queue review_queue(struct tracking *tracking)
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
