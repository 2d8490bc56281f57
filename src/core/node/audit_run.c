#include "core/node/audit_run.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/json/write.h"

/* With these, an audit takes at most about half a core, here or on the database server. */
#define WORK_MS 10
#define PAUSE_MS 10

static void record(struct audit_run *run, const char *type, const char *detail)
{
    struct buf *out = &run->findings;

    if (++run->result.finding_count > MAX_FINDINGS_KEPT)
        return;
    json_begin_object(out, NULL);
    json_put_text(out, "type", type);
    json_put_text(out, "subject", run->subject);
    json_put_text(out, "detail", detail);
    json_end_object(out);
}

void audit_run_init(struct audit_run *run, const char *store_url, const char *tenant,
                    bool (*may_continue)(void *context), void *context)
{
    struct arena *arena = arena_new();
    struct err err;

    *run = (struct audit_run){
        .tenant = tenant,
        .arena = arena,
        .subject = "store",
        .findings = buf_in(arena),
        .may_continue = may_continue,
        .context = context,
        .paused_at_ms = clock_steady_ms(),
    };
    json_begin_array(&run->findings, NULL);
    if (db_open(store_url, DB_READ_ONLY, &run->db, &err) != RC_OK) {
        run->db = NULL;
        record(run, "not_checked", "the auditor could not connect to the store");
        log_line(LOG_ERROR, "an audit failed: %s", err.detail);
    }
}

void audit_run_fini(struct audit_run *run)
{
    db_close(run->db);
    arena_free(run->arena);
}

static void throttle(struct audit_run *run)
{
    if (run->is_abandoned || clock_steady_ms() < run->paused_at_ms + WORK_MS)
        return;
    clock_sleep_ms(PAUSE_MS);
    run->is_abandoned = !run->may_continue(run->context);
    run->paused_at_ms = clock_steady_ms();
}

bool audit_run_begin(struct audit_run *run, const char *subject)
{
    throttle(run);
    if (run->db == NULL || run->is_abandoned)
        return false;

    txn_begin(&run->txn, run->db, NULL);
    run->subject = subject;
    return true;
}

void audit_run_end(struct audit_run *run)
{
    struct err err;

    if (txn_commit(&run->txn, &err) != RC_OK) {
        record(run, "not_checked", "the store failed while it was being read");
        log_line(LOG_ERROR, "a part of an audit failed: %s", err.detail);
    }
    txn_fini(&run->txn);
}

static bool can_read(const struct audit_run *run)
{
    return run->db != NULL && !run->is_abandoned && !db_failed(run->db);
}

bool audit_run_may_continue(struct audit_run *run)
{
    throttle(run);
    return can_read(run);
}

void audit_run_report(struct audit_run *run, const char *type, const char *format, ...)
{
    char detail[2 * ERR_DETAIL_SIZE];
    va_list args;

    if (!can_read(run))
        return;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    record(run, type, detail);
}

void audit_run_compare(struct audit_run *run, const char *type, const char *name, int64_t stored,
                       int64_t counted)
{
    if (stored != counted) {
        audit_run_report(run, type, "%s is %" PRId64 ", but the rows add up to %" PRId64, name,
                         stored, counted);
    }
}

void audit_run_compare_amount(struct audit_run *run, const char *type, const char *name,
                              int64_t stored, int64_t counted)
{
    if (stored != counted) {
        audit_run_report(run, type, "%s is " AMOUNT ", but the rows add up to " AMOUNT, name,
                         stored, counted);
    }
}

struct audit_result audit_run_result(struct audit_run *run)
{
    json_end_array(&run->findings);
    run->result.findings = buf_text(&run->findings);
    return run->result;
}
