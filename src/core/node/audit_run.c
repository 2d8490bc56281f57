#include "core/node/audit_run.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/json/write.h"

/* So an audit takes at most about half a core, here or on the database's server. */
#define WORK_MS 10
#define REST_MS 10

static void record(struct inspection *inspection, const char *type, const char *detail)
{
    struct buf *out = &inspection->findings;

    if (++inspection->result.finding_count > MOST_FINDINGS_KEPT)
        return;
    json_begin_object(out, NULL);
    json_put_text(out, "type", type);
    json_put_text(out, "subject", inspection->subject);
    json_put_text(out, "detail", detail);
    json_end_object(out);
}

void inspection_init(struct inspection *inspection, const char *store_url, const char *tenant,
                     bool (*may_go_on)(void *context), void *context)
{
    struct arena *arena = arena_new();
    struct err err;

    *inspection = (struct inspection){
        .tenant = tenant,
        .arena = arena,
        .subject = "store",
        .findings = buf_in(arena),
        .may_go_on = may_go_on,
        .context = context,
        .rested_at_ms = clock_steady_ms(),
    };
    json_begin_array(&inspection->findings, NULL);
    if (db_open(store_url, DB_READ_ONLY, &inspection->db, &err) != RC_OK) {
        inspection->db = NULL;
        record(inspection, "not_checked", "the auditor could not connect to the store");
        log_line(LOG_ERROR, "an audit failed: %s", err.detail);
    }
}

void inspection_fini(struct inspection *inspection)
{
    db_close(inspection->db);
    arena_free(inspection->arena);
}

static void keep_pace(struct inspection *inspection)
{
    if (inspection->is_abandoned || clock_steady_ms() < inspection->rested_at_ms + WORK_MS)
        return;
    clock_sleep_ms(REST_MS);
    inspection->is_abandoned = !inspection->may_go_on(inspection->context);
    inspection->rested_at_ms = clock_steady_ms();
}

bool inspection_begin(struct inspection *inspection, const char *subject)
{
    keep_pace(inspection);
    if (inspection->db == NULL || inspection->is_abandoned)
        return false;

    txn_begin(&inspection->txn, inspection->db, NULL);
    inspection->subject = subject;
    return true;
}

void inspection_end(struct inspection *inspection)
{
    struct err err;

    if (txn_commit(&inspection->txn, &err) != RC_OK) {
        record(inspection, "not_checked", "the store failed while it was being read");
        log_line(LOG_ERROR, "a part of an audit failed: %s", err.detail);
    }
    txn_fini(&inspection->txn);
}

bool inspection_goes_on(struct inspection *inspection)
{
    keep_pace(inspection);
    return !inspection->is_abandoned && !db_failed(inspection->db);
}

void inspection_report(struct inspection *inspection, const char *type, const char *format, ...)
{
    char detail[2 * ERR_DETAIL_SIZE];
    va_list args;

    if (inspection->is_abandoned || db_failed(inspection->db))
        return;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    record(inspection, type, detail);
}

void inspection_compare(struct inspection *inspection, const char *type, const char *name,
                        int64_t stored, int64_t counted)
{
    if (stored != counted) {
        inspection_report(inspection, type, "%s is %" PRId64 ", but the rows give %" PRId64, name,
                          stored, counted);
    }
}

void inspection_compare_amount(struct inspection *inspection, const char *type, const char *name,
                               int64_t stored, int64_t counted)
{
    if (stored != counted) {
        inspection_report(inspection, type, "%s is " AMOUNT ", but the rows give " AMOUNT, name,
                          stored, counted);
    }
}

struct audit_result inspection_result(struct inspection *inspection)
{
    json_end_array(&inspection->findings);
    inspection->result.findings = buf_text(&inspection->findings);
    return inspection->result;
}
