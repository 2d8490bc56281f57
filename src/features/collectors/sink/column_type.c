#include <stdlib.h>
#include <strings.h>

#include "base/text/text.h"
#include "features/collectors/sink/internal.h"

struct type_rule {
    const char *patterns; /* of the declared type, in lower case; the first rule that fits counts */
    enum column_kind kind;
};

static const struct type_rule server_rules[] = {
    { "*[[]] interval* time*with?time?zone", TYPE_OTHER },
    { "json jsonb", TYPE_JSON },
    { "enum(* set(*", TYPE_CHOICE },
    { "char* varchar* *text", TYPE_TEXT },
    { "int int[!e]* integer* tinyint* smallint* mediumint* bigint*", TYPE_INTEGER },
    { "decimal(* numeric(* float(*,* double(*,*", TYPE_DECIMAL },
    { "float* real", TYPE_FLOAT },
    { "double*", TYPE_DOUBLE },
    { "bit(*", TYPE_BITS },
    { "date", TYPE_DATE },
    { "datetime* timestamp*", TYPE_DATETIME },
    { "time*", TYPE_TIME },
    { 0 },
};

/* These follow SQLite's rules of affinity. It has no date type, and keeps dates as text. */
static const struct type_rule sqlite_rules[] = {
    { "*json*", TYPE_JSON },
    { "*int*", TYPE_INTEGER },
    { "*char* *clob* *text*", TYPE_TEXT },
    { "*blob*", TYPE_OTHER },
    { "*real* *floa* *doub*", TYPE_DOUBLE },
    { "decimal(*,* numeric(*,*", TYPE_DECIMAL },
    { "?*", TYPE_NUMERIC },
    { 0 },
};

/* Returns the last number in the type's brackets, as in decimal(10,2) or bit(8). */
static int64_t size_of(const char *declared, enum column_kind kind)
{
    const char *before = strchr(declared, kind == TYPE_BITS ? '(' : ',');

    return before == NULL ? 0 : strtoll(before + 1, NULL, 10);
}

static struct column_type type_of(struct arena *arena, enum dialect dialect, const char *declared)
{
    const struct type_rule *rule = dialect == DIALECT_SQLITE ? sqlite_rules : server_rules;
    const char *lower = text_lower(arena, declared);

    while (rule->patterns != NULL && !text_matches_any(rule->patterns, lower))
        rule++;
    return (struct column_type){ rule->kind, declared, size_of(lower, rule->kind) };
}

/* Each query gives names and declared types, and needs only INSERT rights. No name has a quote. */
static const char *catalogue_sql(struct arena *arena, const struct sink *sink)
{
    const char *dot = strchr(sink->table, '.');
    const char *table = dot == NULL ? sink->table : dot + 1;
    const char *schema =
        dot == NULL ? NULL : arena_printf(arena, "'%.*s'", (int)(dot - sink->table), sink->table);
    struct buf quoted = buf_in(arena);

    if (sink->dialect == DIALECT_SQLITE)
        return arena_printf(arena, "SELECT name, type FROM pragma_table_info('%s')", table);
    if (sink->dialect == DIALECT_MYSQL) {
        return arena_printf(arena,
                            "SELECT column_name, column_type FROM information_schema.columns"
                            " WHERE table_schema = %s AND table_name = '%s'",
                            text_or(schema, "DATABASE()"), table);
    }
    foreign_add_name(&quoted, sink->dialect, sink->table);
    return arena_printf(arena,
                        "SELECT attname, CASE typtype WHEN 'd'" /* a domain */
                        " THEN format_type(typbasetype, typtypmod)"
                        " ELSE format_type(atttypid, atttypmod) END"
                        " FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid"
                        " WHERE attrelid = to_regclass('%s') AND attnum > 0",
                        buf_text(&quoted));
}

/* MariaDB's JSON is a LONGTEXT with a check, which only the table's definition shows. */
static bool is_checked_as_json(struct foreign *db, const struct sink *sink, struct arena *arena,
                               const char *column)
{
    struct buf sql = buf_in(arena);
    struct list rows = list_in(arena);
    struct err refusal; /* a view is refused, for example */

    buf_add_text(&sql, "SHOW CREATE TABLE ");
    foreign_add_name(&sql, sink->dialect, sink->table);
    if (foreign_query(db, buf_text(&sql), &rows, &refusal) != RC_OK || rows.count == 0)
        return false;

    const struct slice *row = list_first(rows);

    /* The kind of quotes depends on the server's sql_mode. */
    return strstr(text_replace(arena, row[1].data, "\"", "`"),
                  arena_printf(arena, "json_valid(`%s`)", column)) != NULL;
}

/* Returns NULL if there is no such column. Letter case matters only to PostgreSQL. */
static const struct slice *find_column(const struct list *rows, enum dialect dialect,
                                       const char *name)
{
    LIST_EACH (struct slice, row, rows) {
        if ((dialect == DIALECT_POSTGRES ? strcmp : strcasecmp)(row[0].data, name) == 0)
            return row;
    }
    return NULL;
}

enum rc column_types_read(struct foreign *db, const struct sink *sink, struct list *types,
                          struct err *err)
{
    struct arena *arena = types->arena;
    struct list rows = list_in(arena);

    if (foreign_query(db, catalogue_sql(arena, sink), &rows, err) != RC_OK)
        return err->rc;

    LIST_EACH (struct text_pair, column, &sink->columns) {
        const struct slice *row = find_column(&rows, sink->dialect, column->name);
        struct column_type *type = arena_alloc(arena, sizeof *type);

        *type = type_of(arena, sink->dialect, row == NULL ? "" : text_or(row[1].data, ""));
        if (row != NULL && sink->dialect == DIALECT_MYSQL && text_is(type->declared, "longtext") &&
            is_checked_as_json(db, sink, arena, row[0].data))
            type->kind = TYPE_JSON;
        list_append(types, type);
    }
    return RC_OK;
}
