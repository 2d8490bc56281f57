/* A batch's counts are kept as its members change, so that they are quick to read. An audit counts
 * the members themselves. */
#include "base/text/uuid.h"
#include "batches/steps.h"
#include "core/node/audit_run.h"

#define JOBS_PER_SLICE 5000
#define BATCHES_PER_PAGE 500

static int64_t count_members(struct audit_run *run, int64_t batch_id, enum member_status status)
{
    struct member_range range = { batch_id, status, 0 };
    int64_t count = 0;
    int64_t more = JOBS_PER_SLICE;

    while (more == JOBS_PER_SLICE && audit_run_may_continue(run)) {
        more = job_store_count_members(&run->txn, &range, JOBS_PER_SLICE);
        count += more;
    }
    return count;
}

static void check_batch(struct audit_run *run, const struct batch *batch)
{
    bool has_all_rows = batch->counts.stored == batch_total(batch);
    int64_t rows = 0;

    for (enum member_status status = MEMBER_PENDING; status < MEMBER_STATUS_COUNT; status++) {
        int64_t stored = batch->counts.of[status];
        int64_t counted = count_members(run, batch->id, status);
        const char *name =
            arena_printf(run->txn.arena, "the count of %s items", member_status_names[status]);

        /* An item that has ended stays counted after it is pruned. */
        if (has_all_rows || status == MEMBER_PENDING || counted > stored)
            audit_run_compare(run, "batch_counts", name, stored, counted);
        rows += counted;
    }
    audit_run_compare(run, "batch_counts", "the count of stored items", batch->counts.stored, rows);
    steps_audit(run, batch);
    run->result.batches++;
}

/* Returns the ids of the next batches, in `arena`. */
static struct db_args next_batches(struct audit_run *run, struct arena *arena, int64_t before_id)
{
    struct db_args ids = db_args_in(arena, BATCHES_PER_PAGE + 1);
    struct batch_filter all = { .tenant = run->tenant };

    if (!audit_run_begin(run, "batches"))
        return ids;

    struct page page = page_start(&run->txn, (struct page_request){ before_id, BATCHES_PER_PAGE });

    batch_store_collect(&run->txn, &page, &all);
    for (size_t i = 0; i < page.ids.count; i++)
        db_args_add(&ids, page.ids.values[i]);
    audit_run_end(run);
    return ids;
}

void batches_audit(void *context, struct audit_run *run)
{
    int64_t before_id = INT64_MAX;
    bool has_more = true;

    (void)context;
    while (has_more) {
        struct arena *arena = arena_new();
        struct db_args ids = next_batches(run, arena, before_id);

        for (size_t i = 0; i < ids.count; i++) {
            before_id = ids.values[i].integer;
            if (!audit_run_begin(run,
                                 arena_printf(arena, "batches/%s", uuid_of_id(arena, before_id))))
                break;

            const struct batch *batch =
                batch_store_find(&run->txn, run->tenant, before_id, DB_NO_LOCK);

            if (batch != NULL)
                check_batch(run, batch);
            audit_run_end(run);
        }
        has_more = ids.count > BATCHES_PER_PAGE;
        arena_free(arena);
    }
}
