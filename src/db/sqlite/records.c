/* A virtual table that shows a list of records to SQL, so that one statement inserts them all.
 * SQLite opens every index of a table each time that a statement runs, even the partial ones that
 * stay empty. For a job, that took a third of its insert. */
#include "db/sqlite/internal.h"

struct records_table {
    sqlite3_vtab base;
    const struct sqlite_records *records;
};

struct records_cursor {
    sqlite3_vtab_cursor base;
    const struct sqlite_records *records;
    size_t index;
};

static int connect_table(sqlite3 *sqlite, void *records, int argument_count,
                         const char *const *arguments, sqlite3_vtab **table, char **error)
{
    struct arena *arena = arena_new();
    struct buf sql = buf_in(arena);

    (void)argument_count;
    (void)arguments;
    (void)error;
    buf_add_text(&sql, "CREATE TABLE records (");
    sqlite_records_list_columns(&sql, DB_MAX_COLUMNS);
    buf_add_char(&sql, ')');

    int result = sqlite3_declare_vtab(sqlite, buf_text(&sql));

    arena_free(arena);
    if (result == SQLITE_OK) {
        struct records_table *made = g_new0(struct records_table, 1);

        made->records = records;
        *table = &made->base;
    }
    return result;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

/* It has no index, and is always read whole. */
static int choose_index(sqlite3_vtab *table, sqlite3_index_info *choice)
{
    (void)table;
    (void)choice;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    struct records_cursor *made = g_new0(struct records_cursor, 1);

    made->records = ((struct records_table *)table)->records;
    *cursor = &made->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *cursor, int index_number, const char *index_name,
                         int argument_count, sqlite3_value **arguments)
{
    (void)index_number;
    (void)index_name;
    (void)argument_count;
    (void)arguments;
    ((struct records_cursor *)cursor)->index = 0;
    return SQLITE_OK;
}

static int advance_cursor(sqlite3_vtab_cursor *cursor)
{
    ((struct records_cursor *)cursor)->index++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct records_cursor *cursor = (struct records_cursor *)base;

    return cursor->index == cursor->records->list->count;
}

/* The result is NULL unless it is set. */
static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct records_cursor *cursor = (struct records_cursor *)base;
    const struct sqlite_records *records = cursor->records;
    struct db_value value =
        db_field_value(&records->table->columns[column], records->list->items[cursor->index]);

    if (value.type == DB_INT)
        sqlite3_result_int64(result, value.integer);
    else if (value.type == DB_TEXT)
        sqlite3_result_text(result, value.bytes.data, (int)value.bytes.size, SQLITE_STATIC);
    else if (value.type == DB_BYTES)
        sqlite3_result_blob(result, value.bytes.data, (int)value.bytes.size, SQLITE_STATIC);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((struct records_cursor *)cursor)->index;
    return SQLITE_OK;
}

/* With no xCreate, the table exists only in the connection, and never in the file. */
static const sqlite3_module module = {
    .xConnect = connect_table,
    .xDisconnect = disconnect_table,
    .xBestIndex = choose_index,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = rewind_cursor,
    .xNext = advance_cursor,
    .xEof = is_at_end,
    .xColumn = read_column,
    .xRowid = read_rowid,
};

void sqlite_records_register(struct sqlite_session *session)
{
    REQUIRE(sqlite3_create_module(session->sqlite, RECORDS_TABLE, &module, &session->records) ==
            SQLITE_OK);
}

void sqlite_records_list_columns(struct buf *sql, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_printf(sql, "%sc%zu", i == 0 ? "" : ", ", i);
}
