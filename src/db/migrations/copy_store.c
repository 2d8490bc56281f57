#include "db/migrations/copy_store.h"

#include "base/clock.h"
#include "db/internal.h"
#include "db/schema.h"

#define ROWS_PER_PAGE 2000
#define BYTES_PER_PAGE (16 * MIB)

struct copy {
    const struct copy_options *options;
    struct arena *arena;
    struct db *from;
    struct db *to;
    struct copy_progress progress;
};

/* A cursor reads a table a page at a time, in the order of its key. */
struct cursor {
    const struct db_table *table;
    struct arena *arena;          /* holds `page` */
    struct arena *previous_arena; /* holds `last` */
    struct list page;
    const void *last;    /* the last record of the previous page, or NULL */
    const char *clauses; /* with `args`, selects the page; set by build_clauses */
    struct db_args args;
};

static enum db_field field_for(const char *type, bool may_be_null)
{
    if (strcasestr(type, "int") != NULL)
        return may_be_null ? FIELD_INT64_OR_NULL : FIELD_INT64;
    return strcasestr(type, "blob") != NULL || strcmp(type, "bytea") == 0 ? FIELD_BYTES
                                                                          : FIELD_TEXT;
}

/* The columns are read from the store itself, so the migrations need not be repeated here. */
static const struct db_table *describe(struct copy *copy, const struct db_table_info *info)
{
    struct list found = db_query(copy->to, copy->arena, copy->to->driver->columns_sql,
                                 DB_ARGS(db_text(info->name)));
    struct db_column *columns = arena_zalloc(copy->arena, (found.count + 1) * sizeof *columns);
    struct db_table *table = arena_alloc(copy->arena, sizeof *table);

    for (size_t i = 0; i < found.count; i++) {
        const struct db_value *row = found.items[i];

        columns[i].name = row[0].bytes.data;
        columns[i].offset = i * sizeof(struct slice); /* the largest kind of field */
        columns[i].field = field_for(row[1].bytes.data, row[2].integer != 0);
        columns[i].role = i < info->key_width ? COLUMN_KEY : COLUMN_FIXED;
    }
    columns[found.count].role = COLUMN_FIXED; /* ends the key, if every column is part of it */
    *table =
        (struct db_table){ info->name, found.count * sizeof(struct slice), columns, found.count };
    return table;
}

/* Appends a condition of the form "(a, b) > (?, ?)". */
static void compare_as_row(struct cursor *cursor, struct buf *clauses, const void *last)
{
    buf_add_text(clauses, "WHERE (");
    db_list_columns(clauses, cursor->table, KEY_COLUMNS, "$", ", ");
    buf_add_text(clauses, ") > (");
    db_list_columns(clauses, cursor->table, KEY_COLUMNS, "?", ", ");
    buf_add_text(clauses, ") ");
    for (size_t i = 0; i < db_key_width(cursor->table); i++)
        db_args_add(&cursor->args, db_field_value(&cursor->table->columns[i], last));
}

/* Appends a condition of the form "a > ? OR a = ? AND b > ?". */
static void compare_by_column(struct cursor *cursor, struct buf *clauses, const void *last)
{
    const struct db_column *columns = cursor->table->columns;

    for (size_t i = 0; i < db_key_width(cursor->table); i++) {
        buf_add_text(clauses, i == 0 ? "WHERE " : "OR ");
        for (size_t j = 0; j <= i; j++) {
            buf_printf(clauses, j < i ? "%s = ? AND " : "%s > ? ", columns[j].name);
            db_args_add(&cursor->args, db_field_value(&columns[j], last));
        }
    }
}

/* Sets the clauses and values that select the next page in `db`. The last value is the limit. */
static void build_clauses(struct cursor *cursor, const struct db *db, int64_t limit)
{
    const void *last = cursor->last;
    const struct db_table *table = cursor->table;
    struct buf clauses = buf_in(cursor->arena);

    cursor->args = db_args_in(cursor->arena, DB_MAX_COLUMNS);
    if (last != NULL && db->driver->seeks_by_row)
        compare_as_row(cursor, &clauses, last);
    else if (last != NULL)
        compare_by_column(cursor, &clauses, last);

    buf_add_text(&clauses, "ORDER BY ");
    db_list_columns(&clauses, table, KEY_COLUMNS, "$", ", ");
    buf_add_text(&clauses, " LIMIT ?");
    db_args_add(&cursor->args, db_int(limit));
    cursor->clauses = buf_text(&clauses);
}

/* Lowers the limit if the next rows have large payloads. */
static void fit_to_memory(struct cursor *cursor, struct db *db)
{
    const struct db_table *table = cursor->table;
    struct db_value *limit = &cursor->args.values[cursor->args.count - 1];

    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].field != FIELD_BYTES)
            continue;

        const char *sql = arena_printf(cursor->arena, "SELECT length(%s) FROM %s %s",
                                       table->columns[i].name, table->name, cursor->clauses);
        struct list sizes = db_query(db, cursor->arena, sql, cursor->args);
        int64_t bytes = 0;
        int64_t count = 0;

        LIST_EACH (struct db_value, size, &sizes) {
            bytes += size->integer;
            count++;
            if (bytes >= (int64_t)BYTES_PER_PAGE)
                limit->integer = min_i64(limit->integer, count);
        }
    }
}

static void read_next_page(struct cursor *cursor, struct db *db)
{
    arena_free(cursor->previous_arena);
    cursor->previous_arena = cursor->arena;
    cursor->arena = arena_new();
    cursor->last = cursor->page.count == 0 ? NULL : list_pop(&cursor->page);
    build_clauses(cursor, db, ROWS_PER_PAGE);
    fit_to_memory(cursor, db);
    cursor->page = db_select(db, cursor->arena, cursor->table, cursor->clauses, cursor->args);
}

static void verify_page(struct copy *copy, struct cursor *cursor)
{
    const struct db_table *table = cursor->table;

    build_clauses(cursor, copy->to, cursor->args.values[cursor->args.count - 1].integer);

    struct list copied = db_select(copy->to, cursor->arena, table, cursor->clauses, cursor->args);
    bool is_same = copied.count == cursor->page.count;

    for (size_t i = 0; is_same && i < copied.count; i++)
        is_same = db_records_equal(table, ALL_COLUMNS, cursor->page.items[i], copied.items[i]);
    if (!is_same && !db_failed(copy->from))
        db_fail(copy->to, RC_INTERNAL, "the copy of %s differs from the source", table->name);
}

static void process_table(struct copy *copy, const struct db_table *table)
{
    struct cursor cursor = { .table = table };

    do {
        read_next_page(&cursor, copy->from);
        if (copy->progress.is_verifying)
            verify_page(copy, &cursor);
        else
            db_write(copy->to, table, DB_INSERT, &cursor.page);
        copy->progress.rows_done += (int64_t)cursor.page.count;
        copy->options->report(&copy->progress);
    } while (cursor.page.count > 0 && !db_failed(copy->to));
    arena_free(cursor.arena);
    arena_free(cursor.previous_arena);
}

/* A store on which bida has only been started counts as empty, and its few rows are dropped. */
static void prepare_table(struct copy *copy, const struct db_table_info *info)
{
    const char *count_sql = arena_printf(copy->arena, "SELECT COUNT(*) FROM %s", info->name);

    if (info->user_rows_where != NULL) {
        const char *sql =
            arena_printf(copy->arena, "%s WHERE %s", count_sql, info->user_rows_where);

        if (db_query_int(copy->to, sql, DB_NO_ARGS) > 0)
            db_fail(copy->to, RC_CONFLICT, "it is not empty, and stores cannot be merged");
    }
    db_exec(copy->to, arena_printf(copy->arena, "DELETE FROM %s", info->name), DB_NO_ARGS);
    copy->progress.row_count += db_query_int(copy->from, count_sql, DB_NO_ARGS);
}

static bool remove_mark(struct db *source)
{
    struct err err;

    db_begin(source);
    db_exec(source, "DELETE FROM bida_moves", DB_NO_ARGS);
    return db_commit(source, &err) == RC_OK;
}

static enum rc copy_all(struct copy *copy, struct err *err)
{
    struct list tables = list_in(copy->arena);

    db_begin(copy->from);
    db_begin(copy->to);
    for (size_t i = 0; i < bida_schema.table_count; i++) {
        prepare_table(copy, &bida_schema.tables[i]);
        list_append(&tables, describe(copy, &bida_schema.tables[i]));
    }

    for (int pass = 0; pass < 2; pass++) {
        copy->progress.is_verifying = pass == 1;
        copy->progress.rows_done = 0;
        LIST_EACH (struct db_table, table, &tables) {
            if (!db_failed(copy->from) && !db_failed(copy->to))
                process_table(copy, table);
        }
    }

    /* The source is marked as moved first, so that both stores can never be started at once. */
    if (!db_failed(copy->to)) {
        db_exec(copy->from, "INSERT INTO bida_moves (moved_at, target) VALUES (?, ?)",
                DB_ARGS(db_int(clock_wall_ms()), db_text(copy->to->name)));
    }

    /* Closing the target without a commit undoes it all. */
    if (db_commit(copy->from, err) != RC_OK)
        return err_wrap(err, "cannot copy from %s", copy->from->name);
    if (db_commit(copy->to, err) == RC_OK)
        return RC_OK;
    if (err->rc != RC_OUTCOME_UNKNOWN && remove_mark(copy->from))
        return err_wrap(err, "cannot copy to %s", copy->to->name);
    return err_wrap(err,
                    "the copy to %s may have failed, and its source is marked; if the copy is "
                    "empty, run DELETE FROM bida_moves in the source",
                    copy->to->name);
}

enum rc db_open_alone(const char *url, enum db_access access, struct db **db, struct err *err)
{
    if (db_open(url, access, db, err) != RC_OK)
        return err->rc;

    db_begin(*db);
    if (db_is_shared(*db))
        remote_lock_for_copy(*db);
    if (db_commit(*db, err) != RC_OK)
        return err_wrap(err, "cannot open the store %s", (*db)->name);
    return RC_OK;
}

enum rc db_refuse_moved(struct db *db, struct err *err)
{
    db_begin(db);
    const struct db_value *move =
        list_first(db_query(db, db->arena, "SELECT target FROM bida_moves", DB_NO_ARGS));

    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "cannot read the store %s", db->name);
    if (move == NULL)
        return RC_OK;
    return err_set(err, RC_UNAVAILABLE,
                   "this store was copied to %s, so its waiting work would be done twice; if that "
                   "copy has never run and never will, run this SQL here: DELETE FROM bida_moves",
                   move->bytes.data);
}

enum rc db_copy(const struct copy_options *options, struct err *err)
{
    struct copy copy = { .options = options, .arena = arena_new() };
    enum rc rc = db_open_alone(options->from_url, DB_EXPORT, &copy.from, err);

    if (rc == RC_OK)
        rc = db_check_version(copy.from, &bida_schema, err);
    if (rc == RC_OK)
        rc = db_refuse_moved(copy.from, err);
    if (rc == RC_OK)
        rc = db_open_alone(options->to_url, DB_MAINTAIN, &copy.to, err);
    if (rc == RC_OK)
        rc = db_migrate(copy.to, &bida_schema, err);
    if (rc == RC_OK)
        rc = db_refuse_moved(copy.to, err);
    if (rc == RC_OK)
        rc = copy_all(&copy, err);

    db_close(copy.to);
    db_close(copy.from);
    arena_free(copy.arena);
    return rc;
}
