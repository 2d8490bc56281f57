#include "base/clock.h"
#include "core/api/builtin_routes.h"

static void run_backup(struct txn *txn, struct op *op)
{
    struct backups *backups = op->context;
    struct request *request = request_of(op);
    int fd;

    if (atomic_exchange(&backups->is_copying, true)) {
        err_set(&op->err, RC_CONFLICT, "another backup is being made; try again when it is done");
        return;
    }
    if (db_snapshot(txn->db, &fd, &op->err) == RC_OK) {
        request_reply_with_file(request, fd);
        backups->latest_at_ms = txn->now_ms;
        txn_log(txn, LOG_INFO, "a backup is made by=%s",
                log_quote(txn->arena, request->caller->name));
    }
    backups->is_copying = false;
}

static const struct op_kind backup_kind = { .run = run_backup,
                                            .reads_only = true,
                                            .is_slow = true };

const struct route backup_routes[] = {
    { "GET", "/v1/backup", MAY_OPERATE, .kind = &backup_kind,
      .content_type = "application/vnd.sqlite3" },
    { 0 },
};

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct backups *backups = context;

    (void)txn;
    metrics_put_single(out, "bida_backup_time_seconds", "gauge",
                       "When this process last made a backup, or 0.",
                       (double)backups->latest_at_ms / SECOND_MS);
}

struct metrics_source backups_metrics(struct backups *backups)
{
    return (struct metrics_source){ write_metrics, backups };
}
