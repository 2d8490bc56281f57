#include "core/api/action_log.h"

#include "base/json/write.h"
#include "base/text/mask.h"
#include "core/api/page.h"
#include "core/api/search.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct action, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct action, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, done_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct action, actor, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, verb, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, subject, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, reason, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, old_value, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct action, affected, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_actions", struct action, columns);

struct action action_by(const struct txn *txn, const struct request *request, const char *verb,
                        const char *reason)
{
    return (struct action){
        .tenant = request->caller->tenant,
        .done_at = txn->now_ms,
        .actor = request->caller->name,
        .verb = verb,
        .reason = reason,
        .affected = 1,
    };
}

int64_t actions_record(struct txn *txn, struct action action)
{
    struct list rows = list_of(txn->arena, &action);
    bool is_new = action.id == 0;

    if (is_new)
        action.id = txn_new_id(txn);
    db_write(txn->db, &table, is_new ? DB_INSERT : DB_UPDATE, &rows);
    txn_log(txn, LOG_INFO, "%s %s tenant=%s count=%" PRId64 " by=%s reason=%s", action.verb,
            action.subject, action.tenant, action.affected, log_quote(txn->arena, action.actor),
            log_quote(txn->arena, action.reason));
    return action.id;
}

size_t actions_prune(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE done_at <= ? ORDER BY done_at LIMIT ?",
                              DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit)));
}

static void put_action(struct txn *txn, struct op *op, void *record)
{
    const struct action *action = record;
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_id(out, "id", action->id);
    json_put_time(out, "at", action->done_at);
    json_put_text(out, "by", action->actor);
    json_put_text(out, "action", action->verb);
    json_put_text(out, "subject", action->subject);
    json_put_text(out, "reason", mask_if(txn->arena, action->reason, is_masked));
    json_put_text(out, "old", is_masked ? NULL : action->old_value);
    json_put_int(out, "count", action->affected);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    struct page page = page_start(txn, *INPUT_OF(page_request, op));

    search_one_range(txn, &page, "bida_actions " DB_BY_INDEX("bida_actions_by_tenant"),
                     "tenant = ?", DB_ARGS(db_text(caller->tenant)));
    page_write_records(txn, op, &page, db_fetch(txn->db, txn->arena, &table, page.ids, DB_NO_LOCK),
                       put_action);
}

const struct route action_routes[] = {
    { "GET", "/v1/actions", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { 0 },
};
