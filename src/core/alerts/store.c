#include "core/alerts/internal.h"

#include "base/json/write.h"
#include "core/api/search.h"

#define BY_END DB_BY_INDEX("bida_alerts_by_end")

static const struct db_column columns[] = {
    DB_COLUMN(struct alert, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct alert, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct alert, cause, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct alert, type, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct alert, subject, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct alert, detail, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct alert, raised_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct alert, ends_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_alerts", struct alert, columns);

const char *const alert_state_names[ALERT_STATE_COUNT] = {
    [ALERT_OPEN] = "open",
    [ALERT_RESOLVED] = "resolved",
};

const char *alert_cause_name(struct arena *arena, struct alert_cause cause)
{
    return arena_printf(arena, "%s %s %s", cause.tenant == NULL ? SYSTEM_TENANT : cause.tenant,
                        cause.type, cause.key);
}

bool alert_is_shared(const struct alert *alert)
{
    return strcmp(alert->tenant, SYSTEM_TENANT) == 0;
}

void alert_view_put(struct buf *out, const struct alert *alert, int64_t now_ms)
{
    bool is_open = alert->ends_at > now_ms;

    json_begin_object(out, NULL);
    json_put_id(out, "id", alert->id);
    json_put_text(out, "type", alert->type);
    json_put_text(out, "state", alert_state_names[is_open ? ALERT_OPEN : ALERT_RESOLVED]);
    json_put_text(out, "tenant", alert_is_shared(alert) ? NULL : alert->tenant);
    json_put_text(out, "subject", alert->subject);
    json_put_text(out, "detail", alert->detail);
    json_put_time(out, "raised_at", alert->raised_at);
    json_put_time(out, "resolved_at", is_open ? 0 : alert->ends_at);
    json_end_object(out);
}

struct alert *alert_store_find_open(struct txn *txn, const char *cause)
{
    const char *clauses =
        DB_BY_INDEX("bida_alerts_by_cause") "WHERE cause = ? AND COALESCE(ends_at, NULL) > ?";

    return list_first(db_select(txn->db, txn->arena, &table, clauses,
                                DB_ARGS(db_text(cause), db_int(txn->now_ms))));
}

struct map alert_store_unresolved(struct txn *txn)
{
    struct map by_cause = map_in(txn->arena);
    struct list alerts =
        db_select(txn->db, txn->arena, &table, "WHERE ends_at = ?", DB_ARGS(db_int(UNLIMITED)));

    LIST_EACH (struct alert, alert, &alerts)
        map_put(&by_cause, slice_of(alert->cause), alert);
    return by_cause;
}

void alerts_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const char *sql =
        "SELECT tenant, COUNT(*) FROM bida_alerts " BY_END "WHERE ends_at > ? GROUP BY tenant";
    struct list rows = db_query(txn->db, txn->arena, sql, DB_ARGS(db_int(txn->now_ms)));

    (void)context;
    metrics_describe(out, "bida_open_alerts", "gauge", "Alerts whose cause has not ended.");
    LIST_EACH (struct db_value, row, &rows) {
        metrics_put(out, "bida_open_alerts", LABELS("tenant", row[0].bytes.data),
                    (double)row[1].integer);
    }
}

struct list alert_store_fetch(struct txn *txn, struct db_args ids)
{
    return db_fetch(txn->db, txn->arena, &table, ids, DB_NO_LOCK);
}

void alert_store_write(struct txn *txn, enum db_write how, const struct alert *alert)
{
    struct list rows = list_of(txn->arena, alert);

    db_write(txn->db, &table, how, &rows);
}

void alerts_erase(struct txn *txn, struct alert_cause cause)
{
    db_exec(txn->db, "DELETE FROM bida_alerts WHERE cause = ?",
            DB_ARGS(db_text(alert_cause_name(txn->arena, cause))));
}

size_t alert_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE ends_at <= ? ORDER BY ends_at LIMIT ?",
                              DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit)));
}

void alert_store_collect(struct txn *txn, struct page *page, const char *tenant, const char *type,
                         enum alert_state state)
{
    struct search search = search_in(txn, table.name);
    struct db_value now = db_int(txn->now_ms);
    struct search_index *index;

    search_match(&search, "tenant", db_text(tenant));
    if (state == ALERT_RESOLVED)
        search_filter(&search, "COALESCE(ends_at, NULL) <= ?", DB_ARGS(now));
    if (state == ALERT_OPEN) {
        search_filter(&search, "COALESCE(ends_at, NULL) > ?", DB_ARGS(now));
        index = search_add_index(&search, BY_END, "ends_at > ?");
        index->order = "ends_at";
        search_add_range(index, DB_ARGS(now));
    }

    if (type != NULL) {
        search_match(&search, "type", db_text(type));
        index = search_add_index(&search, DB_BY_INDEX("bida_alerts_by_type"),
                                 "tenant = ? AND type = ?");
        search_add_range(index, DB_ARGS(db_text(tenant), db_text(type)));
    } else {
        index = search_add_index(&search, DB_BY_INDEX("bida_alerts_by_tenant"), "tenant = ?");
        search_add_range(index, DB_ARGS(db_text(tenant)));
    }
    search_collect(&search, page);
}
