/* The PostgreSQL driver's SQL. A list of records travels as one array for each column, so a write
 * is one prepared statement however many rows it has. */
#include <endian.h>

#include "db/postgres/connection.h"

static const Oid scalar_types[] = {
    [DB_NULL] = PG_TEXT,
    [DB_INT] = PG_INT8,
    [DB_TEXT] = PG_TEXT,
    [DB_BYTES] = PG_BYTEA,
};

static const Oid array_types[] = {
    [DB_INT] = PG_INT8_ARRAY,
    [DB_TEXT] = PG_TEXT_ARRAY,
    [DB_BYTES] = PG_BYTEA_ARRAY,
};

static void add_int32(struct buf *out, int32_t value)
{
    uint32_t big_endian = htobe32((uint32_t)value);

    buf_add(out, (struct slice){ (const char *)&big_endian, sizeof big_endian });
}

static void add_int64(struct buf *out, int64_t value)
{
    uint64_t big_endian = htobe64((uint64_t)value);

    buf_add(out, (struct slice){ (const char *)&big_endian, sizeof big_endian });
}

static struct buf start_array(struct arena *arena, enum db_type type, size_t count)
{
    struct buf array = buf_in(arena);

    buf_reserve(&array, (count + 2) * (sizeof(int32_t) + sizeof(int64_t)));
    add_int32(&array, 1); /* dimensions */
    add_int32(&array, 1); /* it may hold NULL */
    add_int32(&array, (int32_t)scalar_types[type]);
    add_int32(&array, (int32_t)count);
    add_int32(&array, 1); /* the first index */
    return array;
}

static void add_element(struct buf *array, struct db_value value)
{
    if (value.type == DB_NULL) {
        add_int32(array, -1);
    } else if (value.type == DB_INT) {
        add_int32(array, sizeof value.integer);
        add_int64(array, value.integer);
    } else {
        add_int32(array, (int32_t)value.bytes.size);
        buf_add(array, value.bytes);
    }
}

static void add_param(struct pg_params *params, Oid type, struct slice value)
{
    REQUIRE(params->count < DB_MAX_COLUMNS);
    params->types[params->count] = type;
    params->values[params->count] = value.data;
    params->sizes[params->count] = (int)value.size;
    params->formats[params->count++] = PG_BINARY;
}

static void run(struct db *db, const char *sql, struct db_args args, struct db_reader *reader)
{
    uint64_t integers[DB_MAX_COLUMNS];
    struct pg_params params = { .count = 0 };

    REQUIRE(args.count <= DB_MAX_COLUMNS);
    for (size_t i = 0; i < args.count; i++) {
        const struct db_value *value = &args.values[i];
        struct slice integer = { (const char *)&integers[i], sizeof integers[i] };

        integers[i] = htobe64((uint64_t)value->integer);
        add_param(&params, scalar_types[value->type],
                  value->type == DB_INT ? integer : value->bytes);
    }
    pg_send(db, sql, &params, reader);
}

static void run_for_keys(struct db *db, const char *sql, struct db_args keys,
                         struct db_reader *reader)
{
    enum db_type type = keys.values[0].type;
    struct buf array = start_array(reader->rows.arena, type, keys.count);
    struct pg_params params = { .count = 0 };

    for (size_t i = 0; i < keys.count; i++)
        add_element(&array, keys.values[i]);
    add_param(&params, array_types[type], buf_slice(&array));
    pg_send(db, sql, &params, reader);
}

static const char *write_sql(struct arena *arena, const struct db_table *table, enum db_write how)
{
    struct buf sql = buf_in(arena);
    struct buf given = buf_in(arena);
    unsigned roles = db_columns_written(how);

    /* In a select list, the arrays are read side by side without being stored first. */
    buf_add_text(&given, "SELECT ");
    db_list_columns(&given, table, roles, "unnest(?) AS $", ", ");

    if (how == DB_UPDATE) {
        buf_printf(&sql, "UPDATE %s AS stored SET ", table->name);
        db_list_columns(&sql, table, CHANGING_COLUMNS, "$ = given.$", ", ");
        buf_printf(&sql, " FROM (%s) AS given WHERE ", buf_text(&given));
        db_list_columns(&sql, table, KEY_COLUMNS, "stored.$ = given.$", " AND ");
    } else if (how == DB_DELETE) {
        buf_printf(&sql, "DELETE FROM %s AS stored USING (%s) AS given WHERE ", table->name,
                   buf_text(&given));
        db_list_columns(&sql, table, KEY_COLUMNS, "stored.$ = given.$", " AND ");
    } else {
        buf_printf(&sql, "INSERT INTO %s (", table->name);
        db_list_columns(&sql, table, roles, "$", ", ");
        buf_printf(&sql, ") %s", buf_text(&given));
        db_add_on_conflict(&sql, table, how);
    }
    return buf_text(&sql);
}

static enum db_type type_of(const struct db_column *column)
{
    if (column->field == FIELD_TEXT)
        return DB_TEXT;
    return column->field == FIELD_BYTES ? DB_BYTES : DB_INT;
}

static void write_records(struct db *db, const struct db_table *table, enum db_write how,
                          const struct list *records)
{
    const char *sql = map_get_id(&db->writes, db_write_id(table, how));
    struct arena *arena = arena_new();
    struct pg_params params = { .count = 0 };

    if (sql == NULL) {
        sql = write_sql(db->arena, table, how);
        map_put_id(&db->writes, db_write_id(table, how), sql);
    }

    for (size_t i = 0; i < table->column_count; i++) {
        const struct db_column *column = &table->columns[i];

        if (!db_column_in(column, db_columns_written(how)))
            continue;

        struct buf array = start_array(arena, type_of(column), records->count);

        for (size_t row = 0; row < records->count; row++)
            add_element(&array, db_field_value(column, records->items[row]));
        add_param(&params, array_types[type_of(column)], buf_slice(&array));
    }
    pg_send(db, sql, &params, NULL);
    arena_free(arena);
}

static void begin(struct db *db)
{
    run(db,
        db->access == DB_READ_ONLY ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                   : "BEGIN ISOLATION LEVEL READ COMMITTED",
        DB_NO_ARGS, NULL);
}

static void commit(struct db *db)
{
    run(db, "COMMIT", DB_NO_ARGS, NULL);
    db->is_committing = true;
    if (!db_failed(db))
        pg_collect(db, NULL);
}

const struct db_driver postgres_driver = {
    .schemes = { "postgres://", "postgresql://" },
    .dialect = DIALECT_POSTGRES,
    .has_partial_indexes = true,
    .seeks_by_row = true,
    .can_roll_back_definitions = true,
    .columns_sql = "SELECT attname::text, atttypid::regtype::text, (NOT attnotnull)::int"
                   " FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0"
                   " AND NOT attisdropped ORDER BY attnum",
    .parse_url = pg_parse_url,
    .close = pg_disconnect,
    .begin = begin,
    .commit = commit,
    .rollback = pg_rollback,
    .run = run,
    .run_for_keys = run_for_keys,
    .write = write_records,
    .remote = &pg_remote,
};
