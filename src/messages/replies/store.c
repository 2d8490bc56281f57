#include "core/jobs/maintenance.h"
#include "messages/replies/replies.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct customer_reply, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct customer_reply, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, sender, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, body, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, provider, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, message_id, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, is_opt_out, FIELD_BOOL, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, written_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct customer_reply, created_at, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_replies", struct customer_reply, columns);

#define OF_SENDER DB_BY_INDEX("bida_replies_by_sender") "WHERE tenant = ? AND sender = ? "

void reply_store_insert(struct txn *txn, const struct list *replies)
{
    db_write(txn->db, &table, DB_INSERT, replies);
}

struct list reply_store_list(struct txn *txn, const char *tenant, const char *sender,
                             struct page_request page)
{
    if (sender == NULL)
        return page_select(txn, &table, DB_BY_INDEX("bida_replies_by_tenant"), "{last_id}", tenant,
                           page);

    return db_select(txn->db, txn->arena, &table,
                     OF_SENDER "AND {last_id} < ? ORDER BY {last_id} DESC LIMIT ?",
                     DB_ARGS(db_text(tenant), db_text(sender), db_int(page.before_id),
                             db_int((int64_t)page.limit + 1)));
}

size_t reply_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE created_at <= ? ORDER BY created_at LIMIT ? {lock_free}",
                              DB_ARGS(db_int(cutoff_ms), db_int((int64_t)limit)));
}

bool reply_store_erase(void *self, struct txn *txn, const struct person *person,
                       struct erasure_cursor *cursor)
{
    size_t count = db_delete_selected(
        txn->db, txn->arena, &table, OF_SENDER "LIMIT ?",
        DB_ARGS(db_text(person->tenant), db_text(person->recipient), db_int(PRUNE_SLICE)));

    (void)self;
    cursor->erased += (int64_t)count;
    return count == PRUNE_SLICE;
}
