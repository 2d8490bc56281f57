#include "core/blocks/blocks.h"

const char *const block_kind_names[BLOCK_KIND_COUNT] = {
    [BLOCK_USER] = "user",
    [BLOCK_IP] = "ip",
    [BLOCK_DEVICE] = "device",
};

static const struct db_column columns[] = {
    DB_COLUMN(struct block, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct block, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct block, position_id, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct block, kind, BLOCK_KIND_COUNT, COLUMN_FIXED),
    DB_COLUMN(struct block, target, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct block, created_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct block, actor, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct block, reason, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_blocks", struct block, columns);

const char *block_name(struct arena *arena, const char *tenant, enum block_kind kind,
                       const char *target)
{
    struct buf name = buf_in(arena);

    buf_add_text(&name, tenant);
    buf_add_char(&name, ' ');
    buf_add_text(&name, block_kind_names[kind]);
    buf_add_char(&name, ' ');
    buf_add_text(&name, target);
    return buf_text(&name);
}

struct map blocks_fetch(struct txn *txn, const struct list *names)
{
    return db_fetch_named(txn->db, txn->arena, &table, names, DB_NO_LOCK);
}

struct block *blocks_find(struct txn *txn, const char *name)
{
    return list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_text(name)), DB_NO_LOCK));
}

void blocks_write(struct txn *txn, enum db_write how, const struct block *block)
{
    struct list rows = list_of(txn->arena, block);

    db_write(txn->db, &table, how, &rows);
}

struct list blocks_list(struct txn *txn, const char *tenant, struct page_request page)
{
    return page_select(txn, &table, DB_BY_INDEX("bida_blocks_by_tenant"), "position_id", tenant,
                       page);
}
