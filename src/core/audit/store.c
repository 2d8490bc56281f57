#include "core/audit/internal.h"

#define BY_TENANT DB_BY_INDEX("bida_audits_by_tenant")
#define BY_END DB_BY_INDEX("bida_audits_by_end")

#define RESULT_COLUMN(member, field) \
    DB_COLUMN_AS(#member, struct audit, result.member, field, COLUMN_CHANGING)

static const struct db_column columns[] = {
    DB_COLUMN(struct audit, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct audit, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct audit, actor, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct audit, created_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct audit, started_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct audit, finished_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("holder", struct audit, lease.holder, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("held_until", struct audit, lease.held_until, FIELD_INT64, COLUMN_CHANGING),
    RESULT_COLUMN(packets, FIELD_INT64),
    RESULT_COLUMN(claims, FIELD_INT64),
    RESULT_COLUMN(queues, FIELD_INT64),
    RESULT_COLUMN(batches, FIELD_INT64),
    RESULT_COLUMN(finding_count, FIELD_INT64),
    RESULT_COLUMN(findings, FIELD_TEXT),
};

static const struct db_table table = DB_TABLE("bida_audits", struct audit, columns);

uint64_t audits_due_wait_key(void)
{
    return txn_wait_key("audits", "", "");
}

uint64_t audit_finished_wait_key(const char *tenant)
{
    return txn_wait_key("audited", tenant, "");
}

struct audit *audit_store_add(struct txn *txn, const char *tenant, const char *actor)
{
    struct audit *audit = arena_alloc(txn->arena, sizeof *audit);
    struct list rows = list_of(txn->arena, audit);

    *audit = (struct audit){
        .id = txn_new_id(txn),
        .tenant = tenant,
        .actor = actor,
        .created_at = txn->now_ms,
        .result.findings = "[]",
    };
    db_write(txn->db, &table, DB_INSERT, &rows);
    txn_signal(txn, audits_due_wait_key(), 0);
    return audit;
}

void audit_store_update(struct txn *txn, const struct audit *audit)
{
    struct list rows = list_of(txn->arena, audit);

    db_write(txn->db, &table, DB_UPDATE, &rows);
}

struct audit *audit_store_find(struct txn *txn, int64_t id, enum db_locking locking)
{
    return list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_int(id)), locking));
}

struct list audit_store_list(struct txn *txn, const char *tenant, struct page_request page)
{
    return page_select(txn, &table, BY_TENANT, "{last_id}", tenant, page);
}

struct audit *audit_store_latest(struct txn *txn, const char *tenant)
{
    return list_first(audit_store_list(txn, tenant, (struct page_request){ INT64_MAX, 0 }));
}

struct list audit_store_unfinished(struct txn *txn)
{
    return db_select(txn->db, txn->arena, &table, BY_END "WHERE finished_at = 0 ORDER BY {last_id}",
                     DB_NO_ARGS);
}

size_t audit_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              BY_END "WHERE finished_at > 0 AND finished_at <= ? LIMIT ?",
                              DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit)));
}
