/* The SQL of the MySQL and MariaDB driver. Values are written into the statements, because a
 * prepared statement has a fixed number of rows and cannot share a packet with others. */
#include "db/mysql/connection.h"

/* MariaDB turns a list of 1,000 values into a subquery, and may then scan and lock the table. */
#define KEYS_PER_STATEMENT 900

/* An update's CASE is searched once for each row, so it may have only a few branches. */
#define MAX_DIFFERING_ROWS 32

/* These are consecutive records of a list. */
struct rows {
    void *const *records;
    size_t count;
};

static bool is_plain(struct slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        char c = bytes.data[i];

        if (c < ' ' || c > '~' || c == '\'' || c == '\\')
            return false;
    }
    return true;
}

/* Nothing is escaped. A value with special characters is sent in hexadecimal, which means the same
 * in every character set and SQL mode. */
static void add_value(struct buf *sql, struct db_value value)
{
    static const char digits[] = "0123456789abcdef";

    if (value.type == DB_NULL) {
        buf_add_text(sql, "NULL");
    } else if (value.type == DB_INT) {
        buf_add_int(sql, value.integer);
    } else if (is_plain(value.bytes)) {
        buf_add_char(sql, '\'');
        buf_add(sql, value.bytes);
        buf_add_char(sql, '\'');
    } else {
        buf_add_text(sql, value.type == DB_TEXT ? "_utf8mb4 x'" : "x'");
        buf_reserve(sql, 2 * value.bytes.size + KIB);
        for (size_t i = 0; i < value.bytes.size; i++) {
            unsigned char byte = (unsigned char)value.bytes.data[i];

            buf_add_char(sql, digits[byte / 16]);
            buf_add_char(sql, digits[byte % 16]);
        }
        buf_add_char(sql, '\'');
    }
}

/* Each "?" takes `values_each` of the values. */
static void send_sql(struct db *db, const char *sql, struct db_args args, size_t values_each,
                     struct db_reader *reader)
{
    const char *rest = map_get(&db->statements, slice_of(sql));
    struct buf *out = my_statement(db);
    size_t used = 0;

    if (rest == NULL) {
        rest = arena_strdup(db->arena, db_expand(db, sql));
        map_put(&db->statements, slice_of(sql), rest);
    }

    for (const char *placeholder; (placeholder = strchr(rest, '?')) != NULL;
         rest = placeholder + 1) {
        buf_add(out, slice_between(rest, placeholder));
        REQUIRE(used + values_each <= args.count);
        for (size_t i = 0; i < values_each; i++) {
            buf_add_text(out, i == 0 ? "" : ",");
            add_value(out, args.values[used++]);
        }
    }
    buf_add_text(out, rest);

    /* A migration's statements are sent one at a time, because some of their errors are ignored. */
    if (reader != NULL || db->access == DB_MAINTAIN)
        my_flush(db, reader);
}

static void run(struct db *db, const char *sql, struct db_args args, struct db_reader *reader)
{
    send_sql(db, sql, args, 1, reader);
}

static void run_for_keys(struct db *db, const char *sql, struct db_args keys,
                         struct db_reader *reader)
{
    for (size_t done = 0; done < keys.count && !db_failed(db); done += KEYS_PER_STATEMENT) {
        struct db_args part = { keys.values + done,
                                min_size(KEYS_PER_STATEMENT, keys.count - done) };

        send_sql(db, sql, part, part.count, reader);
    }
}

static bool has_any_value(const struct db_column *column, const struct list *records)
{
    LIST_EACH (const void, record, records) {
        if (db_field_value(column, record).type != DB_NULL)
            return true;
    }
    return false;
}

static void add_tuple(struct buf *sql, const struct db_table *table, const void *record)
{
    for (size_t i = 0; i < table->column_count; i++) {
        buf_add_char(sql, i == 0 ? '(' : ',');
        add_value(sql, db_field_value(&table->columns[i], record));
    }
    buf_add_char(sql, ')');
}

/* Writes as many of the rows as fit, and returns how many. */
static size_t add_insert(struct buf *sql, const struct db_table *table, struct rows rows)
{
    size_t count = 0;

    buf_printf(sql, "INSERT INTO %s (", table->name);
    db_list_columns(sql, table, ALL_COLUMNS, "$", ",");
    buf_add_text(sql, ") VALUES ");
    do {
        buf_add_text(sql, count == 0 ? "" : ",");
        add_tuple(sql, table, rows.records[count++]);
    } while (count < rows.count && sql->size < MYSQL_BATCH_SIZE);
    return count;
}

static void add_on_duplicate(struct buf *sql, const struct db_table *table, enum db_write how)
{
    if (how != DB_INSERT)
        buf_add_text(sql, " ON DUPLICATE KEY UPDATE ");
    if (how == DB_INSERT_IF_NEW)
        db_list_columns(sql, table, KEY_COLUMNS, "$ = $", ",");
    else if (how == DB_INSERT_OR_SET)
        db_list_columns(sql, table, CHANGING_COLUMNS, "$ = VALUES($)", ",");
    else if (how == DB_INSERT_OR_ADD)
        db_list_columns(sql, table, CHANGING_COLUMNS, "$ = $ + VALUES($)", ",");
}

static void insert_records(struct db *db, const struct db_table *table, enum db_write how,
                           const struct list *records)
{
    struct db_column columns[DB_MAX_COLUMNS];
    struct db_table inserted = { .name = table->name, .columns = columns };

    /* Parsing takes the server as long as storing does, and a third of a job's columns are usually
     * NULL. So a column that is NULL in every record is left out. */
    for (size_t i = 0; i < table->column_count; i++) {
        if (has_any_value(&table->columns[i], records))
            columns[inserted.column_count++] = table->columns[i];
    }

    for (size_t done = 0; done < records->count && !db_failed(db);) {
        struct rows rows = { records->items + done, records->count - done };
        struct buf *sql = my_statement(db);

        done += add_insert(sql, &inserted, rows);
        add_on_duplicate(sql, table, how);
    }
}

static size_t bytes_written(const struct db_table *table, enum db_write how, const void *record)
{
    size_t bytes = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        if (db_column_in(&table->columns[i], db_columns_written(how)))
            bytes += db_field_value(&table->columns[i], record).bytes.size;
    }
    return bytes;
}

/* Returns how many of the rows one UPDATE or DELETE can take. */
static size_t fitting_count(const struct db_table *table, enum db_write how, struct rows rows)
{
    bool has_simple_key = db_key_width(table) == 1;
    size_t most = min_size(rows.count, has_simple_key ? KEYS_PER_STATEMENT : 1);
    size_t differing = 0;
    size_t bytes = 0;
    size_t count = 0;

    for (; count < most && bytes < MYSQL_BATCH_SIZE && differing < MAX_DIFFERING_ROWS; count++) {
        bytes += bytes_written(table, how, rows.records[count]);
        if (how == DB_UPDATE &&
            !db_records_equal(table, CHANGING_COLUMNS, rows.records[count], rows.records[0]))
            differing++;
    }
    return count;
}

static void add_where(struct buf *sql, const struct db_table *table, struct rows rows)
{
    for (size_t k = 0; k < db_key_width(table); k++) {
        const struct db_column *key = &table->columns[k];

        buf_printf(sql, " %s %s IN (", k == 0 ? "WHERE" : "AND", key->name);
        for (size_t i = 0; i < rows.count; i++) {
            buf_add_text(sql, i == 0 ? "" : ",");
            add_value(sql, db_field_value(key, rows.records[i]));
        }
        buf_add_char(sql, ')');
    }
}

/* Rows that change together mostly get the same value, so the CASE lists only the others. */
static void add_new_value(struct buf *sql, const struct db_column *key,
                          const struct db_column *column, struct rows rows)
{
    struct db_value usual = db_field_value(column, rows.records[0]);
    bool has_case = false;

    for (size_t i = 1; i < rows.count; i++) {
        struct db_value value = db_field_value(column, rows.records[i]);

        if (db_value_equal(value, usual))
            continue;
        if (!has_case)
            buf_printf(sql, "CASE %s", key->name);
        has_case = true;
        buf_add_text(sql, " WHEN ");
        add_value(sql, db_field_value(key, rows.records[i]));
        buf_add_text(sql, " THEN ");
        add_value(sql, value);
    }
    buf_add_text(sql, has_case ? " ELSE " : "");
    add_value(sql, usual);
    buf_add_text(sql, has_case ? " END" : "");
}

static void add_update(struct buf *sql, const struct db_table *table, struct rows rows)
{
    const char *before = " SET ";

    buf_printf(sql, "UPDATE %s FORCE INDEX (PRIMARY)", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role != COLUMN_CHANGING)
            continue;
        buf_printf(sql, "%s%s = ", before, table->columns[i].name);
        add_new_value(sql, &table->columns[0], &table->columns[i], rows);
        before = ", ";
    }
}

static void change_records(struct db *db, const struct db_table *table, enum db_write how,
                           const struct list *records)
{
    for (size_t done = 0; done < records->count && !db_failed(db);) {
        struct rows rows = { records->items + done, records->count - done };
        struct buf *sql = my_statement(db);

        /* Only this form of DELETE takes a hint. A scan would wait at every row that is locked. */
        rows.count = fitting_count(table, how, rows);
        if (how == DB_UPDATE)
            add_update(sql, table, rows);
        else
            buf_printf(sql, "DELETE %s FROM %s FORCE INDEX (PRIMARY)", table->name, table->name);
        add_where(sql, table, rows);
        done += rows.count;
    }
}

static void write_records(struct db *db, const struct db_table *table, enum db_write how,
                          const struct list *records)
{
    if (how == DB_UPDATE || how == DB_DELETE)
        change_records(db, table, how, records);
    else
        insert_records(db, table, how, records);
}

static void begin(struct db *db)
{
    buf_add_text(my_statement(db), "BEGIN");
}

static void commit(struct db *db)
{
    buf_add_text(my_statement(db), "COMMIT");
    db->is_committing = true;
    my_flush(db, NULL);
}

const struct db_driver mysql_driver = {
    .schemes = { "mysql://", "mariadb://" },
    .dialect = DIALECT_MYSQL,
    .columns_sql = "SELECT column_name, data_type, is_nullable = 'YES'"
                   " FROM information_schema.columns"
                   " WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position",
    .parse_url = my_parse_url,
    .close = my_disconnect,
    .begin = begin,
    .commit = commit,
    .rollback = my_rollback,
    .run = run,
    .run_for_keys = run_for_keys,
    .write = write_records,
    .remote = &my_remote,
};
