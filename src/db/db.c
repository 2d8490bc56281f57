#include "db/db.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "db/internal.h"

static const struct db_driver *const drivers[] = { &sqlite_driver, &mysql_driver,
                                                   &postgres_driver };

const struct db_driver *db_resolve_url(struct arena *arena, const char *text, struct db_url *url,
                                       struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        for (size_t j = 0; j < COUNT_OF(drivers[i]->schemes); j++) {
            const char *scheme = drivers[i]->schemes[j];

            if (scheme != NULL && text_starts_with(text, scheme))
                return drivers[i]->parse_url(arena, text, url, err) == RC_OK ? drivers[i] : NULL;
        }
    }

    /* The URL is not quoted back, as it may hold a password. */
    err_set(err, RC_INVALID,
            "a store's URL looks like sqlite:data/bida.db, "
            "mysql://user:password@host/db or postgres://user:password@host/db");
    return NULL;
}

enum rc db_check_url(const char *url, struct err *err)
{
    struct arena *arena = arena_new();
    struct db_url parsed;
    bool is_valid = db_resolve_url(arena, url, &parsed, err) != NULL;

    arena_free(arena);
    return is_valid ? RC_OK : err->rc;
}

const char *db_file_of(struct arena *arena, const char *url)
{
    struct db_url parsed;
    struct err ignored;

    return db_resolve_url(arena, url, &parsed, &ignored) == &sqlite_driver ? parsed.database : NULL;
}

/* On a server, the first transaction makes the connection. */
static enum rc open_store(struct db *db, struct err *err)
{
    if (!db_is_shared(db))
        return db->driver->open(db, err);
    db->session = arena_zalloc(db->arena, db->driver->remote->session_size);
    db_begin(db);
    return db_commit(db, err);
}

enum rc db_open(const char *url, enum db_access access, struct db **db, struct err *err)
{
    *db = NULL;
    if (db_check_url(url, err) != RC_OK)
        return err->rc;

    struct arena *arena = arena_new();
    struct db *opened = arena_zalloc(arena, sizeof *opened);

    opened->driver = db_resolve_url(arena, arena_strdup(arena, url), &opened->url, err);
    opened->arena = arena;
    opened->name = opened->url.redacted;
    opened->access = access;
    opened->statements = map_in(arena);
    opened->writes = map_in(arena);
    opened->narrowed = map_in(arena);

    if (open_store(opened, err) != RC_OK) {
        err_wrap(err, "cannot open the store %s", opened->name);
        db_close(opened);
        return err->rc;
    }
    *db = opened;
    return RC_OK;
}

void db_close(struct db *db)
{
    if (db == NULL)
        return;
    db->driver->close(db);
    arena_free(db->arena);
}

const char *db_name(const struct db *db)
{
    return db->name;
}

bool db_is_shared(const struct db *db)
{
    return db->driver->remote != NULL;
}

int db_slot(const struct db *db)
{
    return db->slot;
}

int64_t db_statement_count(const struct db *db)
{
    return db->statement_count;
}

enum rc db_snapshot(struct db *db, int *fd, struct err *err)
{
    if (db->driver->snapshot == NULL) {
        return err_set(err, RC_CONFLICT,
                       "the store is on a database server; back it up with that server's own tool, "
                       "such as \"mysqldump --single-transaction\" or pg_dump");
    }
    return db->driver->snapshot(db, fd, err);
}

void db_begin(struct db *db)
{
    err_clear(&db->fault);
    db->has_written = false;
    db->is_nowait = false;
    db->locked_table[0] = '\0';
    db->is_committing = false;
    db->is_unreachable = false;
    db->deadline_ms = 0;
    db->has_timed_out = false;

    if (db_is_shared(db))
        remote_prepare(db);
    if (!db_failed(db))
        db->driver->begin(db);
}

void db_set_nowait(struct db *db)
{
    db->is_nowait = db_is_shared(db);
}

const char *db_locked_table(const struct db *db)
{
    return db->locked_table;
}

void db_limit_time(struct db *db, int64_t limit_ms)
{
    db->deadline_ms = clock_steady_ms() + limit_ms;
}

bool db_has_timed_out(const struct db *db)
{
    return db->has_timed_out;
}

bool db_may_query(struct db *db)
{
    if (db->deadline_ms != 0 && !db_failed(db) && clock_steady_ms() > db->deadline_ms) {
        db->has_timed_out = true;
        db_fail(db, RC_UNAVAILABLE, "the transaction timed out");
    }
    return !db_failed(db);
}

enum rc db_commit(struct db *db, struct err *err)
{
    if (!db_failed(db))
        db->driver->commit(db);
    if (db_failed(db)) {
        *err = db->fault;
        db->driver->rollback(db);
        return err->rc;
    }
    return RC_OK;
}

bool db_failed(const struct db *db)
{
    return db->fault.rc != RC_OK;
}

bool db_has_written(const struct db *db)
{
    return db->has_written;
}

bool db_is_unreachable(const struct db *db)
{
    return db->is_unreachable;
}

void db_fail(struct db *db, enum rc rc, const char *format, ...)
{
    va_list args;

    if (db_failed(db))
        return;
    db->fault.rc = rc;
    va_start(args, format);
    vsnprintf(db->fault.detail, sizeof db->fault.detail, format, args);
    va_end(args);
}

struct db_args db_args_in(struct arena *arena, size_t capacity)
{
    return (struct db_args){ arena_alloc(arena, capacity * sizeof(struct db_value)), 0 };
}

static int compare_values(const void *a, const void *b)
{
    const struct db_value *left = a;
    const struct db_value *right = b;

    if (left->type == DB_TEXT)
        return strcmp(left->bytes.data, right->bytes.data);
    return (left->integer > right->integer) - (left->integer < right->integer);
}

void db_args_sort(struct db_args args)
{
    qsort(args.values, args.count, sizeof *args.values, compare_values);
}

void db_ids_make_distinct(struct db_args *ids)
{
    struct db_args distinct = { ids->values, 0 };
    int64_t previous = 0;

    db_args_sort(*ids);
    for (size_t i = 0; i < ids->count; i++) {
        int64_t id = ids->values[i].integer;

        if (id != previous && id != 0)
            db_args_add(&distinct, db_int(id));
        previous = id;
    }
    *ids = distinct;
}

void db_exec(struct db *db, const char *sql, struct db_args args)
{
    db->has_written = true;
    if (!db_failed(db))
        db->driver->run(db, sql, args, NULL);
}

static void copy_row(struct db_reader *reader, const struct db_value *row, size_t width)
{
    struct db_value *copy = arena_alloc(reader->rows.arena, width * sizeof *copy);

    for (size_t i = 0; i < width; i++) {
        copy[i] = row[i];
        copy[i].bytes = arena_copy(reader->rows.arena, row[i].bytes);
    }
    list_append(&reader->rows, copy);
}

struct list db_query(struct db *db, struct arena *arena, const char *sql, struct db_args args)
{
    struct db_reader reader = { .take = copy_row, .rows = list_in(arena) };

    if (db_may_query(db))
        db->driver->run(db, db_limit_lock_wait(db, arena, sql), args, &reader);
    return db_failed(db) ? list_in(arena) : reader.rows;
}

struct db_args db_query_ids(struct db *db, struct arena *arena, const char *sql,
                            struct db_args args)
{
    struct list rows = db_query(db, arena, sql, args);
    struct db_args ids = db_args_in(arena, rows.count);

    LIST_EACH (struct db_value, row, &rows)
        db_args_add(&ids, row[0]);
    return ids;
}

int64_t db_query_int(struct db *db, const char *sql, struct db_args args)
{
    struct arena *arena = arena_new();
    const struct db_value *row = list_first(db_query(db, arena, sql, args));
    int64_t value = row == NULL ? 0 : row[0].integer;

    arena_free(arena);
    return value;
}
