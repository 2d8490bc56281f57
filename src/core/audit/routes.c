/* These routes ask for an audit, and read the results. */
#include "core/audit/internal.h"

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"

#define MAX_WAIT_MS MINUTE_MS

/* Splits the detail into texts and amounts, so that a page can show the amounts in its own unit. */
static void put_parts(struct buf *out, const char *detail)
{
    bool is_amount = false;

    json_begin_array(out, "parts");
    for (const char *at = detail; *at != '\0'; is_amount = !is_amount) {
        struct slice part = { at, strcspn(at, AMOUNT_MARK) };
        int64_t amount;

        if (is_amount && text_to_int(part, &amount))
            json_put_int(out, NULL, amount);
        else
            json_put_string(out, NULL, part);
        at += part.size + (at[part.size] == '\0' ? 0 : 1);
    }
    json_end_array(out);
}

static void put_findings(struct buf *out, const char *findings, bool is_masked)
{
    struct json_walk walk = json_walk(slice_of(findings));

    json_begin_array(out, "findings");
    while (json_next(&walk)) {
        const char *detail = json_find_text(out->arena, walk.value, "/detail");

        if (is_masked)
            detail = mask_contacts(out->arena, detail);
        json_begin_object(out, NULL);
        json_put_text(out, "type", json_find_text(out->arena, walk.value, "/type"));
        json_put_text(out, "subject", json_find_text(out->arena, walk.value, "/subject"));
        json_put_text(out, "detail", text_replace(out->arena, detail, AMOUNT_MARK, ""));
        put_parts(out, detail);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_audit(struct txn *txn, struct op *op, void *record)
{
    const struct audit *audit = record;
    const struct audit_result *result = &audit->result;
    bool is_finished = audit->finished_at != 0;
    struct buf *out = &op->reply;

    (void)txn;
    json_begin_object(out, NULL);
    json_put_id(out, "id", audit->id);
    json_put_text(out, "state",
                  is_finished              ? "finished"
                  : audit->started_at != 0 ? "running"
                                           : "waiting");
    if (is_finished)
        json_put_bool(out, "ok", result->finding_count == 0);
    else
        json_put_raw(out, "ok", NO_SLICE);
    json_put_int(out, "finding_count", result->finding_count);
    put_findings(out, result->findings, caller_is_masked(request_of(op)->caller));

    json_begin_object(out, "checked");
    json_put_int(out, "packets", result->packets);
    json_put_int(out, "claims", result->claims);
    json_put_int(out, "queues", result->queues);
    json_put_int(out, "batches", result->batches);
    json_end_object(out);

    json_put_text(out, "by", audit->actor);
    json_put_time(out, "created_at", audit->created_at);
    json_put_time(out, "finished_at", audit->finished_at);
    json_end_object(out);
}

/* Sets the operation's input, which is the id of the audit to wait for. */
static int64_t *read_wait(struct request *request, struct fields *fields, int64_t fallback_ms)
{
    request_allow_wait(request, fields_duration(fields, "wait", 0, MAX_WAIT_MS, fallback_ms));
    return request_new_input(request, sizeof(int64_t), NULL);
}

static void read_post(struct request *request, struct fields *body)
{
    read_wait(request, body, MAX_WAIT_MS);
}

static void read_get(struct request *request, struct fields *query)
{
    *read_wait(request, query, 0) = request_parse_id(request->params[0]);
}

static void run_watch(struct txn *txn, struct op *op)
{
    const char *tenant = request_of(op)->caller->tenant;
    struct audit *audit = audit_store_find(txn, *(int64_t *)op->input, DB_NO_LOCK);

    if (audit == NULL || strcmp(audit->tenant, tenant) != 0)
        err_set(&op->err, RC_NOT_FOUND, "there is no such audit");
    else if (audit->finished_at == 0 && txn_may_wait(txn, op))
        txn_wait(op, audit_finished_wait_key(tenant), UNLIMITED);
    else
        put_audit(txn, op, audit);
}

static const struct op_kind watch_kind = { .stage = STAGE_WATCH, .run = run_watch };

/* An audit that has not started yet will see all that this caller has done, so it is reused. */
static void run_post(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    const struct audit *audit = audit_store_latest(txn, caller->tenant);

    if (audit == NULL || audit->started_at != 0)
        audit = audit_store_add(txn, caller->tenant, caller->name);
    *(int64_t *)op->input = audit->id;
    txn_continue(op, &watch_kind);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct page_request *page = INPUT_OF(page_request, op);
    struct list audits = audit_store_list(txn, request_of(op)->caller->tenant, *page);

    page_write_selected(txn, op, audits, offsetof(struct audit, id), put_audit);
}

const struct route audit_routes[] = {
    { "POST", "/v1/audits", MAY_AUDIT, .read = read_post, .kind = OP_WRITE(run_post),
      .urgency = URGENCY_BULK },
    { "GET", "/v1/audits", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { "GET", "/v1/audits/{id}", MAY_READ, .read = read_get, .kind = &watch_kind },
    { 0 },
};
