#include "messages/templates/store.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct template, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct template, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct template, updated_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct template, providers, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct template, body, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct template, subject, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct template, html, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct template, is_promotion, FIELD_BOOL, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_templates", struct template, columns);

struct template *template_store_find(struct txn *txn, const char *tenant, const char *name,
                                     enum db_locking locking)
{
    const char *clauses = locking == DB_NO_LOCK ? "WHERE tenant = ? AND name = ?"
                                                : "WHERE tenant = ? AND name = ? {lock}";

    return list_first(
        db_select(txn->db, txn->arena, &table, clauses, DB_ARGS(db_text(tenant), db_text(name))));
}

const struct template *template_store_find_cached(struct txn *txn, struct map *cache,
                                                  const char *tenant, const char *name)
{
    static const struct template absent;

    if (name == NULL)
        return NULL;

    struct slice key = slice_of(arena_printf(txn->arena, "%s %s", tenant, name));
    const struct template *template = map_get(cache, key);

    if (template == NULL) {
        template = template_store_find(txn, tenant, name, DB_NO_LOCK);
        map_put(cache, key, template == NULL ? &absent : template);
    }
    return template == &absent ? NULL : template;
}

struct list template_store_names(struct txn *txn, const char *tenant, const char *after_name,
                                 bool only_promotions, size_t limit)
{
    struct list names = list_in(txn->arena);
    struct list rows = db_query(
        txn->db, txn->arena,
        "SELECT name FROM bida_templates WHERE tenant = ? AND name > ? AND is_promotion >= ?"
        " ORDER BY name LIMIT ?",
        DB_ARGS(db_text(tenant), db_text(after_name), db_int(only_promotions),
                db_int((int64_t)limit)));

    LIST_EACH (struct db_value, row, &rows)
        list_append(&names, row[0].bytes.data);
    return names;
}

int64_t template_store_count(struct txn *txn, const char *tenant)
{
    return db_query_int(txn->db, "SELECT COUNT(*) FROM bida_templates WHERE tenant = ?",
                        DB_ARGS(db_text(tenant)));
}

void template_store_write(struct txn *txn, enum db_write how, const struct template *template)
{
    struct list rows = list_of(txn->arena, template);

    db_write(txn->db, &table, how, &rows);
}
