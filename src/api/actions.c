#include "api/actions.h"

#include "api/page.h"
#include "api/search.h"
#include "base/json_write.h"
#include "base/mask.h"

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

struct listing {
    struct map actions; /* by id */
    bool is_masked;
};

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

static void put_action(void *context, int64_t id, struct buf *out)
{
    const struct listing *listing = context;
    const struct action *action = map_get_id(&listing->actions, id);

    if (action == NULL)
        return;

    json_begin_object(out, NULL);
    json_put_id(out, "id", action->id);
    json_put_time(out, "at", action->done_at);
    json_put_text(out, "by", action->actor);
    json_put_text(out, "action", action->verb);
    json_put_text(out, "subject", action->subject);
    json_put_text(out, "reason",
                  listing->is_masked ? mask_contacts(out->arena, action->reason) : action->reason);
    json_put_text(out, "old", listing->is_masked ? NULL : action->old_value);
    json_put_int(out, "count", action->affected);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    struct page page = page_start(txn, *(struct page_request *)op->input);
    struct listing listing = { map_in(txn->arena), caller_is_masked(caller) };

    search_one_range(txn, &page, "bida_actions " DB_BY_INDEX("bida_actions_by_tenant"),
                     "tenant = ?", DB_ARGS(db_text(caller->tenant)));

    struct list actions = db_fetch(txn->db, txn->arena, &table, page.ids, DB_NO_LOCK);

    LIST_EACH (struct action, action, &actions)
        map_put_id(&listing.actions, action->id, action);
    page_write(&page, &op->reply, put_action, &listing);
}

static const struct op_kind list_kind = { .run = run_list, .reads_only = true };

static const struct route routes[] = {
    { "GET", "/v1/actions", ROLE_VIEWER, .read = page_read_plain, .kind = &list_kind },
};

const struct routes action_routes = { routes, COUNT_OF(routes) };
