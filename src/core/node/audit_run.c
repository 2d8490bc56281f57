#include "core/node/audit_run.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/json/write.h"

/* So an audit takes at most about half a core, here or on the database's server. */
#define WORK_MS 10
#define REST_MS 10

static void record(struct audit_run *audit_run, const char *type, const char *detail)
{
    struct buf *out = &audit_run->findings;

    if (++audit_run->result.finding_count > MOST_FINDINGS_KEPT)
        return;
    json_begin_object(out, NULL);
    json_put_text(out, "type", type);
    json_put_text(out, "subject", audit_run->subject);
    json_put_text(out, "detail", detail);
    json_end_object(out);
}

void audit_run_init(struct audit_run *audit_run, const char *store_url, const char *tenant,
                    bool (*may_go_on)(void *context), void *context)
{
    struct arena *arena = arena_new();
    struct err err;

    *audit_run = (struct audit_run){
        .tenant = tenant,
        .arena = arena,
        .subject = "store",
        .findings = buf_in(arena),
        .may_go_on = may_go_on,
        .context = context,
        .rested_at_ms = clock_steady_ms(),
    };
    json_begin_array(&audit_run->findings, NULL);
    if (db_open(store_url, DB_READ_ONLY, &audit_run->db, &err) != RC_OK) {
        audit_run->db = NULL;
        record(audit_run, "not_checked", "the auditor could not connect to the store");
        log_line(LOG_ERROR, "an audit failed: %s", err.detail);
    }
}

void audit_run_fini(struct audit_run *audit_run)
{
    db_close(audit_run->db);
    arena_free(audit_run->arena);
}

static void keep_pace(struct audit_run *audit_run)
{
    if (audit_run->is_abandoned || clock_steady_ms() < audit_run->rested_at_ms + WORK_MS)
        return;
    clock_sleep_ms(REST_MS);
    audit_run->is_abandoned = !audit_run->may_go_on(audit_run->context);
    audit_run->rested_at_ms = clock_steady_ms();
}

bool audit_run_begin(struct audit_run *audit_run, const char *subject)
{
    keep_pace(audit_run);
    if (audit_run->db == NULL || audit_run->is_abandoned)
        return false;

    txn_begin(&audit_run->txn, audit_run->db, NULL);
    audit_run->subject = subject;
    return true;
}

void audit_run_end(struct audit_run *audit_run)
{
    struct err err;

    if (txn_commit(&audit_run->txn, &err) != RC_OK) {
        record(audit_run, "not_checked", "the store failed while it was being read");
        log_line(LOG_ERROR, "a part of an audit failed: %s", err.detail);
    }
    txn_fini(&audit_run->txn);
}

bool audit_run_goes_on(struct audit_run *audit_run)
{
    keep_pace(audit_run);
    return !audit_run->is_abandoned && !db_failed(audit_run->db);
}

void audit_run_report(struct audit_run *audit_run, const char *type, const char *format, ...)
{
    char detail[2 * ERR_DETAIL_SIZE];
    va_list args;

    if (audit_run->is_abandoned || db_failed(audit_run->db))
        return;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    record(audit_run, type, detail);
}

void audit_run_compare(struct audit_run *audit_run, const char *type, const char *name,
                       int64_t stored, int64_t counted)
{
    if (stored != counted) {
        audit_run_report(audit_run, type, "%s is %" PRId64 ", but the rows give %" PRId64, name,
                         stored, counted);
    }
}

void audit_run_compare_amount(struct audit_run *audit_run, const char *type, const char *name,
                              int64_t stored, int64_t counted)
{
    if (stored != counted) {
        audit_run_report(audit_run, type, "%s is " AMOUNT ", but the rows give " AMOUNT, name,
                         stored, counted);
    }
}

struct audit_result audit_run_result(struct audit_run *audit_run)
{
    json_end_array(&audit_run->findings);
    audit_run->result.findings = buf_text(&audit_run->findings);
    return audit_run->result;
}
