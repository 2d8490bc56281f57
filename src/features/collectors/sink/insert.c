#include "base/text/text.h"
#include "features/collectors/sink/internal.h"

/* This is well within any server's limit on the size of a packet. */
#define STATEMENT_BYTES (512 * KIB)

#define MAX_FIELDS_LISTED 20

/* The error lists the record's fields, as the settings have probably misspelt them. */
static enum rc refuse_no_known_field(struct arena *arena, const struct record *record,
                                     struct err *err)
{
    struct json_walk walk = json_walk(record->data);
    struct list names = list_in(arena);

    while (names.count < MAX_FIELDS_LISTED && json_next(&walk))
        list_append(&names, text_or(json_find_text(arena, walk.name, ""), "?"));
    return err_set(err, RC_INVALID,
                   "the record has none of the fields that the sink uses; it has: %s",
                   names.count == 0 ? "none" : text_join(arena, list_slots(&names), names.count));
}

static bool has_field(struct arena *arena, const struct record *record,
                      const struct text_pair *column)
{
    return json_find(arena, record->data, column->value).data != NULL;
}

/* SQLite has no DEFAULT among values, so there a statement names just the columns that its first
 * record has. */
static struct list columns_for(struct arena *arena, const struct sink *sink,
                               const struct record *first)
{
    struct list columns = list_in(arena);

    LIST_EACH (struct text_pair, column, &sink->columns) {
        if (sink->dialect != DIALECT_SQLITE || has_field(arena, first, column))
            list_append(&columns, column);
    }
    return columns;
}

static bool fits_with(struct arena *arena, const struct sink *sink, const struct record *record,
                      const struct record *first)
{
    if (sink->dialect != DIALECT_SQLITE)
        return true;
    LIST_EACH (struct text_pair, column, &sink->columns) {
        if (has_field(arena, record, column) != has_field(arena, first, column))
            return false;
    }
    return true;
}

/* Appends `pattern` for each column, with its quoted name for each "$". */
static void add_columns(struct buf *sql, const struct sink *sink, const struct list *columns,
                        const char *pattern)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct text_pair *column = columns->items[i];

        buf_add_text(sql, i == 0 ? "" : ", ");
        for (const char *at = pattern; *at != '\0'; at++) {
            if (*at == '$')
                foreign_add_name(sql, sink->dialect, column->name);
            else
                buf_add_char(sql, *at);
        }
    }
}

struct insertion {
    const struct sink *sink;
    const struct list *types;
    struct buf sql;
    struct db_args values;
};

static enum rc add_row(struct insertion *insertion, const struct record *record, struct err *err)
{
    const struct sink *sink = insertion->sink;
    struct buf *sql = &insertion->sql;
    size_t count_before = insertion->values.count;
    char before = '(';

    for (size_t i = 0; i < sink->columns.count; i++) {
        const struct text_pair *column = sink->columns.items[i];
        const struct column_type *type = insertion->types->items[i];
        struct slice json = json_find(sql->arena, record->data, column->value);
        struct binding binding = binding_for(sql->arena, sink->dialect, type, json);

        if (binding.fault != NULL) {
            return err_set(err, RC_INVALID, "the value for the column %s (%.60s) %s", column->name,
                           type->declared, binding.fault);
        }
        if (json.data == NULL && sink->dialect == DIALECT_SQLITE)
            continue;

        buf_add_char(sql, before);
        buf_add_text(sql, json.data == NULL ? "DEFAULT" : binding.sql);
        if (json.data != NULL)
            db_args_add(&insertion->values, binding.value);
        before = ',';
    }
    buf_add_char(sql, ')');
    return insertion->values.count > count_before ? RC_OK
                                                  : refuse_no_known_field(sql->arena, record, err);
}

/* INSERT IGNORE is avoided, as it would also hide a value that does not fit. */
static void add_on_duplicate(struct buf *sql, const struct sink *sink)
{
    const struct list *columns = &sink->columns;
    bool updates = sink->on_duplicate == DUPLICATE_UPDATE;

    if (sink->dialect == DIALECT_MYSQL) {
        buf_add_text(sql, " ON DUPLICATE KEY UPDATE ");
        add_columns(sql, sink, columns, updates ? "$ = VALUES($)" : "$ = $");
        return;
    }

    buf_add_text(sql, " ON CONFLICT ");
    for (size_t i = 0; i < sink->unique.count; i++) {
        buf_add_text(sql, i == 0 ? "(" : ", ");
        foreign_add_name(sql, sink->dialect, sink->unique.items[i]);
        buf_add_text(sql, i + 1 == sink->unique.count ? ") " : "");
    }
    buf_add_text(sql, updates ? "DO UPDATE SET " : "DO NOTHING");
    if (updates)
        add_columns(sql, sink, columns, "$ = excluded.$");
}

enum rc insert_statement(const struct sink *sink, const struct list *types, struct list records,
                         struct statement *statement, struct err *err)
{
    struct arena *arena = records.arena;
    const struct record *first = list_first(records);
    struct list columns = columns_for(arena, sink, first);
    size_t count = min_size(records.count, FOREIGN_MAX_VALUES / sink->columns.count);
    struct insertion insertion = { sink, types, buf_in(arena),
                                   db_args_in(arena, count * sink->columns.count) };
    struct buf *sql = &insertion.sql;
    size_t bytes = 0;
    size_t taken = 0;

    buf_add_text(sql, "INSERT INTO ");
    foreign_add_name(sql, sink->dialect, sink->table);
    buf_add_text(sql, " (");
    add_columns(sql, sink, &columns, "$");
    buf_add_text(sql, ") VALUES ");

    for (; taken < count && bytes < STATEMENT_BYTES &&
           fits_with(arena, sink, records.items[taken], first);
         taken++) {
        const struct record *record = records.items[taken];

        buf_add_text(sql, taken == 0 ? "" : ",");
        if (add_row(&insertion, record, err) != RC_OK)
            return err->rc;
        bytes += record->data.size;
    }
    if (sink->on_duplicate != DUPLICATE_REJECT)
        add_on_duplicate(sql, sink);

    *statement = (struct statement){ buf_text(sql), insertion.values, taken };
    return RC_OK;
}

enum rc custom_statement(struct arena *arena, const struct sink *sink, const struct record *record,
                         struct statement *statement, struct err *err)
{
    bool has_any = sink->params.count == 0 || sink->table != NULL;

    *statement = (struct statement){ sink->statement, db_args_in(arena, sink->params.count), 1 };
    LIST_EACH (const char, pointer, &sink->params) {
        struct slice json = json_find(arena, record->data, pointer);
        struct binding binding = binding_for(arena, sink->dialect, NULL, json);

        if (binding.fault != NULL)
            return err_set(err, RC_INVALID, "the value at %s %s", pointer, binding.fault);
        db_args_add(&statement->values, binding.value);
        has_any = has_any || json.data != NULL;
    }
    return has_any ? RC_OK : refuse_no_known_field(arena, record, err);
}
