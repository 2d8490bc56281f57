#include "base/text/text.h"
#include "messages/delivery/delivery.h"

/* Carriers give up on a text after three days. */
#define KEPT_MS (7 * DAY_MS)

struct vendor_id {
    const char *name;
    int64_t expires_at;
    int64_t message_id; /* It is 0 until the send's reply is stored. */
    enum message_state state;
    const char *error;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct vendor_id, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct vendor_id, expires_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct vendor_id, message_id, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct vendor_id, state, MESSAGE_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct vendor_id, error, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_vendor_ids", struct vendor_id, columns);

static const char *name_of(struct arena *arena, const struct receipt *receipt)
{
    return arena_printf(arena, "%s %s", receipt->provider->name,
                        text_printable(arena, receipt->vendor_id, RECEIPT_MAX_VENDOR_ID));
}

static void merge(struct vendor_id *row, struct receipt *receipt)
{
    if (receipt->message_id != 0)
        row->message_id = receipt->message_id;
    if (receipt_outranks(receipt->state, row->state)) {
        row->state = receipt->state;
        row->error = receipt->error;
    }
    receipt->message_id = row->message_id;
    receipt->state = row->state;
    receipt->error = row->error;
}

void vendor_ids_match(struct txn *txn, const struct list *receipts)
{
    struct list named = list_in(txn->arena);
    struct list names = list_in(txn->arena);
    struct list added = list_in(txn->arena);

    LIST_EACH (struct receipt, receipt, receipts) {
        if (receipt->vendor_id != NULL && *receipt->vendor_id != '\0') {
            list_append(&named, receipt);
            list_append(&names, name_of(txn->arena, receipt));
        }
    }

    struct map rows = db_fetch_named(txn->db, txn->arena, &table, &names, DB_LOCK);
    struct list stored = map_pick(&rows, &names);

    for (size_t i = 0; i < named.count; i++) {
        struct vendor_id *row = map_get(&rows, slice_of(names.items[i]));

        if (row == NULL) {
            row = arena_alloc(txn->arena, sizeof *row);
            *row =
                (struct vendor_id){ .name = names.items[i], .expires_at = txn->now_ms + KEPT_MS };
            map_put(&rows, slice_of(row->name), row);
            list_append(&added, row);
        }
        merge(row, named.items[i]);
    }

    /* If the other side inserts at the same moment, one of the two runs again and finds the row. */
    db_write(txn->db, &table, DB_INSERT, &added);
    db_write(txn->db, &table, DB_UPDATE, &stored);
}

int64_t vendor_ids_owner(struct txn *txn, const struct receipt *receipt)
{
    return db_query_int(txn->db, "SELECT message_id FROM bida_vendor_ids WHERE name = ?",
                        DB_ARGS(db_text(name_of(txn->arena, receipt))));
}

size_t vendor_ids_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE expires_at <= ? ORDER BY expires_at LIMIT ? {lock_free}",
                              DB_ARGS(db_int(txn->now_ms), db_int((int64_t)limit)));
}
