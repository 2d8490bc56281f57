#include "base/text/uuid.h"
#include "batches/steps.h"

/* What a transaction has noted of one batch, and not yet settled. */
struct entry {
    int64_t batch_id;
    bool is_dirty;
    struct batch_counts change;
    struct failure_changes failures;
    struct list step_changes;
    struct job *failed; /* the first member that failed; or the first whose failure is fatal */
    bool is_fatal;
    bool wants_slice;
};

struct count_changes {
    struct batches *batches;
    struct list entries;
    struct map by_id;
};

static void settle_all(struct txn *txn, void *subject)
{
    const struct count_changes *changes = subject;
    struct db_args ids = db_args_in(txn->arena, changes->entries.count);

    LIST_EACH (struct entry, entry, &changes->entries) {
        if (entry->is_dirty)
            db_args_add(&ids, db_int(entry->batch_id));
    }

    struct list locked = batch_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct batch, batch, &locked)
        batch_counts_settle(changes->batches, txn, batch);
}

static struct entry *entry_of(struct batches *batches, struct txn *txn, int64_t batch_id)
{
    struct count_changes *changes = txn_deferred_subject(txn, settle_all);

    if (changes == NULL) {
        changes = arena_alloc(txn->arena, sizeof *changes);
        *changes = (struct count_changes){ batches, list_in(txn->arena), map_in(txn->arena) };
        txn_defer(txn, STAGE_WATCH, settle_all, changes);
    }

    struct entry *entry = map_get_id(&changes->by_id, batch_id);

    if (entry == NULL) {
        entry = arena_zalloc(txn->arena, sizeof *entry);
        entry->batch_id = batch_id;
        entry->step_changes = list_in(txn->arena);
        map_put_id(&changes->by_id, batch_id, entry);
        list_append(&changes->entries, entry);
    }
    return entry;
}

void batch_counts_note_saving(void *context, struct txn *txn, struct job *job)
{
    const struct job *before = job->original;
    enum member_status from = before == NULL ? MEMBER_NONE : before->member_status;

    if (job->batch_id == 0)
        return;
    job->member_status = member_status_of(job);
    if (from == MEMBER_PENDING && job->member_status == MEMBER_PENDING &&
        !member_is_stuck(before) && !member_is_stuck(job))
        return;

    struct entry *entry = entry_of(context, txn, job->batch_id);

    entry->is_dirty = true;
    if (before != NULL)
        batch_counts_add_member(&entry->change, before, -1);
    batch_counts_add_member(&entry->change, job, 1);
    failures_note(txn, &entry->failures, before, job);
    step_flow_note_saving(&entry->step_changes, job);

    if (job->member_status != MEMBER_FAILED || from == MEMBER_FAILED || entry->is_fatal)
        return;

    /* A message that is suppressed or capped fails alone, and does not stop its batch. */
    entry->is_fatal = (job->flags & JOB_FAILED_BY_POLICY) == 0;
    if (entry->failed == NULL || entry->is_fatal)
        entry->failed = job;
}

void batch_counts_note_deleting(void *context, struct txn *txn, const struct job *job)
{
    if (job->batch_id == 0)
        return;

    struct entry *entry = entry_of(context, txn, job->batch_id);

    /* The member stays counted. One that is erased before it has run counts as skipped. */
    entry->is_dirty = true;
    batch_counts_add_member(&entry->change, job, -1);
    failures_note(txn, &entry->failures, job, NULL);
    step_flow_note_deleting(&entry->step_changes, job);
    entry->change.of[job->member_status == MEMBER_PENDING ? MEMBER_SKIPPED : job->member_status]++;
    entry->change.suppressed += member_is_suppressed(job) ? 1 : 0;
}

struct map batch_counts_holds(void *context, struct txn *txn, const struct list *jobs)
{
    struct db_args ids = db_args_in(txn->arena, jobs->count);
    struct map holds = map_in(txn->arena);

    LIST_EACH (struct job, job, jobs) {
        if (job->batch_id != 0)
            db_args_add(&ids, db_int(job->batch_id));
    }
    db_ids_make_distinct(&ids);

    struct list found = batch_store_fetch(txn, ids, DB_NO_LOCK);

    /* A failure in this very commit counts too, as it frees a slot for the next member. */
    LIST_EACH (struct batch, batch, &found) {
        struct batch_hold *hold = arena_alloc(txn->arena, sizeof *hold);

        hold->cancelled_by = batch->cancelled_by;
        if (hold->cancelled_by == NULL && !batch->allows_failures &&
            entry_of(context, txn, batch->id)->is_fatal)
            hold->cancelled_by = BY_FAILURE;
        if (hold->cancelled_by != NULL || batch->is_paused)
            map_put_id(&holds, batch->id, hold);
    }
    return holds;
}

void batch_counts_request_slice(struct batches *batches, struct txn *txn, int64_t batch_id)
{
    struct entry *entry = entry_of(batches, txn, batch_id);

    entry->is_dirty = true;
    entry->wants_slice = true;
}

/* Applies the entry to the batch, leaves the entry empty, and returns what it contained. */
static struct entry apply_changes(struct txn *txn, struct batch *batch, struct entry *entry)
{
    struct entry taken = *entry;

    *entry = (struct entry){ .batch_id = batch->id, .step_changes = list_in(txn->arena) };
    batch_counts_add(&batch->counts, &taken.change);
    failures_save(txn, &taken.failures);
    return taken;
}

static void log_ending(struct txn *txn, const struct batch *batch)
{
    const int64_t *counts = batch->counts.of;

    txn_log(txn, batch->state == BATCH_SUCCEEDED ? LOG_DEBUG : LOG_WARN,
            "batch %s id=%s tenant=%s round=%" PRId64 " succeeded=%" PRId64 " failed=%" PRId64
            " skipped=%" PRId64,
            batch_state_names[batch->state], uuid_of_id(txn->arena, batch->id), batch->tenant,
            batch->round, counts[MEMBER_SUCCEEDED], counts[MEMBER_FAILED], counts[MEMBER_SKIPPED]);
}

void batch_counts_settle(struct batches *batches, struct txn *txn, struct batch *batch)
{
    struct entry *entry = entry_of(batches, txn, batch->id);
    struct job *failed = NULL;
    bool has_walked = false;

    /* The steps and the walk change further members. */
    do {
        struct entry noted = apply_changes(txn, batch, entry);

        if (noted.failed != NULL)
            batch_note_failure(batch, moment_of(txn), noted.failed->id, noted.is_fatal);
        failed = failed != NULL ? failed : noted.failed;
        step_flow_apply(batches->jobs, txn, batch, &noted.step_changes);

        /* The first slice is done here, so that a small batch is dealt with in one commit. */
        if (!has_walked && (batch->walk.is_new || noted.wants_slice)) {
            member_walk_slice(batches, txn, batch);
            has_walked = true;
        }
    } while (entry->is_dirty);

    unsigned due = batch_advance(batch, txn->now_ms);

    if (batch->walk.is_new)
        member_walk_schedule(batches, txn, batch);
    if ((due & 1U << ON_FINALLY) != 0)
        log_ending(txn, batch);
    callbacks_make(batches->jobs, txn, batch, due, failed);
    batch_store_save(txn, batch);
}
