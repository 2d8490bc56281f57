#include "base/clock.h"
#include "base/crypto.h"
#include "base/os/thread.h"
#include "core/backup/backup.h"
#include "core/engine/secrets.h"

#define UPKEEP_EVERY_MS (5 * MINUTE_MS)

/* Only a person can end a conflict over the target. */
#define CONFLICT_PAUSE_MS (30 * SECOND_MS)

/* A stop waits this long for the last round. */
#define STOP_GRACE_MS (3 * SECOND_MS)

/* The store's id must be committed before any view opens, so that a restored store has it. */
static void run_attach(struct txn *txn, struct op *op)
{
    struct backup *backup = AS_FEATURE(backup, op->context);
    const char *id = crypto_sha256_hex(txn->arena, secrets_get(txn, "backup"));

    g_strlcpy(backup->store_id, id, sizeof backup->store_id);
    if (backup->tracker.frame_pages == NULL && !db_failed(txn->db)) {
        page_tracker_attach(&backup->tracker, txn->db);
        position_load(backup);
    }
}

static enum rc attach(struct backup *backup, struct err *err)
{
    struct op op = { .kind = OP_WRITE(run_attach), .context = backup, .urgency = URGENCY_VITAL };

    if (backup->view.reader == NULL &&
        db_open(backup->node->store_url, DB_READ_ONLY, &backup->view.reader, err) != RC_OK)
        return err->rc;

    if (engine_call(backup->node->engine, &op) != RC_OK)
        *err = op.err;
    return op.err.rc;
}

static void record_outcome(struct backup *backup, const struct err *outcome)
{
    pthread_mutex_lock(&backup->fault_lock);

    bool was_failing = backup->fault.rc != RC_OK;

    backup->fault = *outcome;
    pthread_mutex_unlock(&backup->fault_lock);

    backup->failure_count += outcome->rc != RC_OK;
    if (outcome->rc == RC_CONFLICT)
        engine_wake(backup->node->engine, &backup->watcher);
    if (outcome->rc != RC_OK && !was_failing)
        log_line(LOG_ERROR, "the backup to %s fails: %s", backup->target.place, outcome->detail);
    else if (outcome->rc == RC_OK && was_failing)
        log_line(LOG_INFO, "the backup works again");
}

static int64_t next_upkeep_ms(const struct backup *backup)
{
    return clock_steady_ms() + min_i64(UPKEEP_EVERY_MS, backup->keep_ms / 2);
}

static enum rc check_if_due(struct backup *backup, struct err *err)
{
    if (clock_steady_ms() < backup->check_at_ms)
        return RC_OK;
    if (attach(backup, err) != RC_OK ||
        upkeep_check(backup, backup->check_at_ms == 0, err) != RC_OK)
        return err->rc;
    backup->check_at_ms = next_upkeep_ms(backup);
    return RC_OK;
}

/* It runs even while rounds fail, as it may free the room that they need. */
static void prune_if_due(struct backup *backup)
{
    bool has_more = false;
    struct err err;

    if (clock_steady_ms() < backup->prune_at_ms || backup->stopper.is_set)
        return;
    if (upkeep_prune(backup, &has_more, &err) != RC_OK) {
        log_line(LOG_WARN, "cannot delete old backups: %s", err.detail);
        has_more = false;
    }
    backup->prune_at_ms = has_more ? clock_steady_ms() + SECOND_MS / 2 : next_upkeep_ms(backup);
}

/* Returns when the next round is due, by the steady clock. */
static int64_t run_once(struct backup *backup, int64_t *failures)
{
    int64_t started_at_ms = clock_steady_ms();
    struct err err = { .rc = RC_OK };
    bool is_behind = false;

    if (check_if_due(backup, &err) == RC_OK) {
        if (round_run(backup, &is_behind, &err) == RC_OK)
            err_clear(&err);
        prune_if_due(backup);
    }
    record_outcome(backup, &err);

    *failures = err.rc == RC_OK ? 0 : *failures + 1;
    if (*failures == 0)
        return is_behind ? 0 : started_at_ms + backup->every_ms;
    backup->check_at_ms = 0;
    return clock_steady_ms() +
           (err.rc == RC_CONFLICT ? CONFLICT_PAUSE_MS : reconnect_pause_ms(*failures));
}

static void *upload(void *context)
{
    struct backup *backup = AS_FEATURE(backup, context);
    int64_t failures = 0;
    int64_t due_at_ms = 0;

    while (!backup->stopper.is_set) {
        if (clock_steady_ms() >= due_at_ms)
            due_at_ms = run_once(backup, &failures);
        else if (failures == 0)
            prune_if_due(backup);

        int64_t wake_at_ms = failures == 0 ? min_i64(due_at_ms, backup->prune_at_ms) : due_at_ms;

        stopper_pause(&backup->stopper, max_i64(0, wake_at_ms - clock_steady_ms()));
    }

    /* A restart must not wait for a target that is away. */
    if (failures == 0)
        run_once(backup, &failures);
    return NULL;
}

void uploader_start(struct backup *backup)
{
    stopper_init(&backup->stopper);
    backup->thread = thread_start("bida-backup", upload, backup);
    backup->has_thread = true;
}

void uploader_stop(struct backup *backup)
{
    if (!backup->has_thread)
        return;

    backup->target.deadline_ms = clock_steady_ms() + STOP_GRACE_MS;
    stopper_set(&backup->stopper);
    pthread_join(backup->thread, NULL);
    stopper_fini(&backup->stopper);
    target_fini(&backup->target);

    /* The writer must be the last to close, as only it can checkpoint. */
    db_close(backup->view.reader);
}
