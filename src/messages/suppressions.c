#include "messages/suppressions.h"

const char *const suppression_scope_names[SUPPRESSION_SCOPE_COUNT] = {
    [SUPPRESS_ALL] = "all",
    [SUPPRESS_PROMOTIONS] = "promotion",
};

static const struct db_column columns[] = {
    DB_COLUMN(struct suppression, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct suppression, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct suppression, position_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct suppression, recipient, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct suppression, scope, SUPPRESSION_SCOPE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct suppression, created_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct suppression, actor, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct suppression, reason, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_suppressions", struct suppression, columns);

static const char *name_of(struct arena *arena, const char *tenant, const char *recipient)
{
    struct buf name = buf_in(arena);

    buf_add_text(&name, tenant);
    buf_add_char(&name, ' ');
    buf_add_text(&name, recipient);
    return buf_text(&name);
}

struct suppression *suppressions_find(struct txn *txn, const char *tenant, const char *recipient)
{
    struct db_args name = DB_ARGS(db_text(name_of(txn->arena, tenant, recipient)));

    return list_first(db_fetch(txn->db, txn->arena, &table, name, DB_NO_LOCK));
}

struct map suppressions_load(struct txn *txn, const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct message, message, messages)
        list_append(&names, name_of(txn->arena, message->tenant, message->recipient));
    return db_fetch_named(txn->db, txn->arena, &table, &names, DB_NO_LOCK);
}

const char *suppressions_bar(const struct map *loaded, const struct message *message)
{
    if (loaded->count == 0)
        return NULL;

    const struct suppression *found =
        map_get(loaded, slice_of(name_of(loaded->arena, message->tenant, message->recipient)));

    if (found == NULL)
        return NULL;
    if (found->scope == SUPPRESS_ALL)
        return "the recipient is on the suppression list";
    return message->kind == KIND_PROMOTION ? "the recipient has opted out of promotions" : NULL;
}

void suppressions_put(struct txn *txn, struct suppression *suppression)
{
    struct list rows = list_of(txn->arena, suppression);

    suppression->name = name_of(txn->arena, suppression->tenant, suppression->recipient);
    suppression->position_id = txn_new_id(txn);
    suppression->created_at = txn->now_ms;
    db_write(txn->db, &table, DB_INSERT_OR_SET, &rows);
}

void suppressions_delete(struct txn *txn, const struct suppression *suppression)
{
    struct list rows = list_of(txn->arena, suppression);

    db_write(txn->db, &table, DB_DELETE, &rows);
}

struct list suppressions_list(struct txn *txn, const char *tenant, struct page_request page)
{
    const char *clauses = DB_BY_INDEX("bida_suppressions_by_tenant") //
        "WHERE tenant = ? AND position_id < ? ORDER BY position_id DESC LIMIT ?";

    return db_select(
        txn->db, txn->arena, &table, clauses,
        DB_ARGS(db_text(tenant), db_int(page.before_id), db_int((int64_t)page.limit + 1)));
}
