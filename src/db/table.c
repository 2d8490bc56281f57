#include "db/table.h"

#include "db/internal.h"

struct db_value db_field_value(const struct db_column *column, const void *record)
{
    const void *field = (const char *)record + column->offset;

    switch (column->field) {
    case FIELD_INT64:
        return db_int(*(const int64_t *)field);
    case FIELD_INT64_OR_NULL:
        return *(const int64_t *)field == 0 ? db_text(NULL) : db_int(*(const int64_t *)field);
    case FIELD_INT:
        return db_int(*(const int *)field);
    case FIELD_BOOL:
        return db_int(*(const bool *)field);
    case FIELD_TEXT:
        return db_text(*(const char *const *)field);
    case FIELD_BYTES:
        return db_bytes(*(const struct slice *)field);
    }
    return db_text(NULL);
}

bool db_value_equal(struct db_value a, struct db_value b)
{
    return a.type == b.type && a.integer == b.integer && slice_equal(a.bytes, b.bytes);
}

bool db_records_equal(const struct db_table *table, unsigned roles, const void *a, const void *b)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct db_column *column = &table->columns[i];

        if (db_column_in(column, roles) &&
            !db_value_equal(db_field_value(column, a), db_field_value(column, b)))
            return false;
    }
    return true;
}

static void set_field(struct arena *arena, const struct db_column *column, void *record,
                      const struct db_value *value)
{
    void *field = (char *)record + column->offset;

    switch (column->field) {
    case FIELD_INT64:
    case FIELD_INT64_OR_NULL:
        *(int64_t *)field = value->integer;
        break;
    case FIELD_INT:
        *(int *)field = (int)value->integer;
        break;
    case FIELD_BOOL:
        *(bool *)field = value->integer != 0;
        break;
    case FIELD_TEXT:
        *(const char **)field = arena_text(arena, value->bytes);
        break;
    case FIELD_BYTES:
        *(struct slice *)field = arena_copy(arena, value->bytes);
        break;
    }
}

static void check_range(const struct db_reader *reader, const struct db_column *column,
                        int64_t value)
{
    if (column->enum_count == 0 || (value >= 0 && value < column->enum_count))
        return;
    db_fail(reader->db, RC_INTERNAL,
            "%s has a row whose %s is %" PRId64 ", which this bida does not know",
            reader->table->name, column->name, value);
}

static void copy_record(struct db_reader *reader, const struct db_value *row, size_t width)
{
    const struct db_table *table = reader->table;
    void *record = arena_zalloc(reader->rows.arena, table->record_size);

    REQUIRE(width == table->column_count);
    for (size_t i = 0; i < width; i++) {
        if (row[i].type == DB_NULL)
            continue;
        check_range(reader, &table->columns[i], row[i].integer);
        set_field(reader->rows.arena, &table->columns[i], record, &row[i]);
    }
    list_append(&reader->rows, record);
}

static struct buf start_select(struct arena *arena, const struct db_table *table)
{
    struct buf sql = buf_in(arena);

    buf_reserve(&sql, KIB / 2);
    buf_add_text(&sql, "SELECT ");
    db_list_columns(&sql, table, ALL_COLUMNS, "$", ", ");
    buf_add_text(&sql, " FROM ");
    buf_add_text(&sql, table->name);
    buf_add_char(&sql, ' ');
    return sql;
}

struct list db_select(struct db *db, struct arena *arena, const struct db_table *table,
                      const char *clauses, struct db_args args)
{
    struct db_reader reader = { copy_record, db, table, list_in(arena) };
    struct buf sql = start_select(arena, table);

    buf_add_text(&sql, clauses);
    if (db_may_query(db))
        db->driver->run(db, db_limit_lock_wait(db, arena, buf_text(&sql)), args, &reader);
    return db_failed(db) ? list_in(arena) : reader.rows;
}

struct list db_select_each(struct db *db, struct arena *arena, const struct db_table *table,
                           const char *clauses, size_t times, struct db_args args)
{
    struct buf select = start_select(arena, table);
    struct buf all = buf_in(arena);

    buf_add_text(&all, clauses);
    for (size_t i = 1; i < times; i++)
        buf_printf(&all, " UNION ALL %s%s", buf_text(&select), clauses);
    return db_select(db, arena, table, buf_text(&all), args);
}

struct list db_fetch(struct db *db, struct arena *arena, const struct db_table *table,
                     struct db_args keys, enum db_locking locking)
{
    struct db_reader reader = { copy_record, db, table, list_in(arena) };

    if (keys.count == 0 || !db_may_query(db))
        return reader.rows;

    struct buf sql = start_select(arena, table);

    db_list_columns(&sql, table, KEY_COLUMNS, "{by_key} WHERE $ IN (?)", "");
    if (locking == DB_LOCK) {
        db_args_sort(keys);
        db_list_columns(&sql, table, KEY_COLUMNS, " ORDER BY $ {lock}", "");
    } else if (locking == DB_LOCK_FREE) {
        buf_add_text(&sql, " {lock_free}");
    }
    db->driver->run_for_keys(db, db_limit_lock_wait(db, arena, buf_text(&sql)), keys, &reader);
    return db_failed(db) ? list_in(arena) : reader.rows;
}

static struct db_args distinct_names(struct arena *arena, const struct list *names)
{
    struct db_args keys = db_args_in(arena, names->count);
    struct map seen = map_in(arena);

    LIST_EACH (const char, name, names) {
        if (map_get(&seen, slice_of(name)) == NULL)
            db_args_add(&keys, db_text(name));
        map_put(&seen, slice_of(name), name);
    }
    return keys;
}

static struct map map_by_key(const struct db_table *table, const struct list *records)
{
    struct map by_key = map_in(records->arena);

    LIST_EACH (void, record, records)
        map_put(&by_key, db_field_value(&table->columns[0], record).bytes, record);
    return by_key;
}

struct map db_fetch_named(struct db *db, struct arena *arena, const struct db_table *table,
                          const struct list *names, enum db_locking locking)
{
    struct list found = db_fetch(db, arena, table, distinct_names(arena, names), locking);

    return map_by_key(table, &found);
}

struct map db_lock_named(struct db *db, struct arena *arena, const struct db_table *table,
                         const struct list *names)
{
    struct db_args keys = distinct_names(arena, names);
    struct list blanks = list_in(arena);

    db_args_sort(keys);
    for (size_t i = 0; i < keys.count; i++) {
        void *blank = arena_zalloc(arena, table->record_size);

        set_field(arena, &table->columns[0], blank, &keys.values[i]);
        list_append(&blanks, blank);
    }
    db_write(db, table, DB_INSERT_IF_NEW, &blanks);

    struct list found = db_fetch(db, arena, table, keys, DB_LOCK);

    if (found.count < blanks.count)
        db_fail(db, RC_CONTENDED, "a row of %s was deleted as it was being locked", table->name);
    return map_by_key(table, db_failed(db) ? &blanks : &found);
}

void db_write(struct db *db, const struct db_table *table, enum db_write how,
              const struct list *records)
{
    if (records->count == 0 || db_failed(db))
        return;
    db->has_written = true;
    db->driver->write(db, table, how, records);
}

size_t db_delete_selected(struct db *db, struct arena *arena, const struct db_table *table,
                          const char *clauses, struct db_args args)
{
    struct list records = db_select(db, arena, table, clauses, args);

    db_write(db, table, DB_DELETE, &records);
    return records.count;
}

static bool has_same_bits(const struct db_column *column, const char *a, const char *b)
{
    switch (column->field) {
    case FIELD_INT64:
    case FIELD_INT64_OR_NULL:
        return memcmp(a + column->offset, b + column->offset, sizeof(int64_t)) == 0;
    case FIELD_TEXT:
        return memcmp(a + column->offset, b + column->offset, sizeof(char *)) == 0;
    default:
        return false;
    }
}

/* Most columns are untouched copies, which is quicker to see than that they are equal. */
static bool has_changed(const struct db_column *column, const struct list *records,
                        const struct list *originals)
{
    for (size_t i = 0; column->role == COLUMN_CHANGING && i < records->count; i++) {
        if (!has_same_bits(column, records->items[i], originals->items[i]) &&
            !db_value_equal(db_field_value(column, records->items[i]),
                            db_field_value(column, originals->items[i])))
            return true;
    }
    return false;
}

/* Returns a copy of `table` in which only the columns in `changed` can change. Copies are cached so
 * that a driver prepares each statement once. Only a few sets of columns occur in practice. */
static const struct db_table *narrow(struct db *db, const struct db_table *table, uint64_t changed)
{
    const uint64_t name[] = { (uintptr_t)table, changed };
    struct slice key = { (const char *)name, sizeof name };
    struct db_table *narrowed = map_get(&db->narrowed, key);

    if (narrowed != NULL)
        return narrowed;

    struct db_column *columns = arena_alloc(db->arena, table->column_count * sizeof *columns);

    for (size_t i = 0; i < table->column_count; i++) {
        columns[i] = table->columns[i];
        if (columns[i].role == COLUMN_CHANGING && (changed >> i & 1) == 0)
            columns[i].role = COLUMN_FIXED;
    }
    narrowed = arena_alloc(db->arena, sizeof *narrowed);
    *narrowed = *table;
    narrowed->columns = columns;
    map_put(&db->narrowed, key, narrowed);
    return narrowed;
}

void db_update_changes(struct db *db, const struct db_table *table, const struct list *records,
                       const struct list *originals)
{
    uint64_t changed = 0;

    for (size_t i = 0; i < table->column_count && records->count > 0; i++)
        changed |= (uint64_t)has_changed(&table->columns[i], records, originals) << i;
    if (changed != 0)
        db_write(db, narrow(db, table, changed), DB_UPDATE, records);
}

unsigned db_columns_written(enum db_write how)
{
    if (how == DB_DELETE)
        return KEY_COLUMNS;
    return how == DB_UPDATE ? KEY_COLUMNS | CHANGING_COLUMNS : ALL_COLUMNS;
}

void db_list_columns(struct buf *sql, const struct db_table *table, unsigned roles,
                     const char *pattern, const char *separator)
{
    const char *before = "";

    for (size_t i = 0; i < table->column_count; i++) {
        if (!db_column_in(&table->columns[i], roles))
            continue;
        buf_add_text(sql, before);
        for (const char *at = pattern; *at != '\0'; at++) {
            if (*at == '$')
                buf_add_text(sql, table->columns[i].name);
            else
                buf_add_char(sql, *at);
        }
        before = separator;
    }
}

void db_add_on_conflict(struct buf *sql, const struct db_table *table, enum db_write how)
{
    if (how == DB_INSERT_IF_NEW)
        buf_add_text(sql, " ON CONFLICT DO NOTHING");

    if (how == DB_INSERT_OR_SET || how == DB_INSERT_OR_ADD) {
        const char *sum = arena_printf(sql->arena, "$ = %s.$ + excluded.$", table->name);

        buf_add_text(sql, " ON CONFLICT (");
        db_list_columns(sql, table, KEY_COLUMNS, "$", ", ");
        buf_add_text(sql, ") DO UPDATE SET ");
        db_list_columns(sql, table, CHANGING_COLUMNS,
                        how == DB_INSERT_OR_ADD ? sum : "$ = excluded.$", ", ");
    }
}
