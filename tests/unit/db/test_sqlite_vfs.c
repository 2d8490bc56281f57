#include "db/sqlite/internal.h"
#include "support.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#define ROUNDS 30

static int write_count;
static bool is_disk_full;

static ssize_t watched_write(int fd, const void *bytes, size_t size, off64_t offset)
{
    write_count++;
    if (!is_disk_full)
        return pwrite64(fd, bytes, size, offset);
    errno = ENOSPC;
    return -1;
}

static void execute(sqlite3 *sqlite, const char *sql)
{
    assert_int_equal(sqlite3_exec(sqlite, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3 *open_file(const char *name)
{
    sqlite3 *sqlite;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

    assert_int_equal(sqlite3_open_v2(temporary_path(name), &sqlite, flags, sqlite_vfs_name()),
                     SQLITE_OK);
    return sqlite;
}

static sqlite3 *open_store(void)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    sqlite3 *sqlite = open_file("store");

    is_disk_full = false;
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)watched_write);
    execute(sqlite, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                    "CREATE TABLE pages (number INTEGER NOT NULL, filler BLOB)");
    return sqlite;
}

/* Each row fills a page, and its number is 1. */
static void add_pages(sqlite3 *sqlite, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        execute(sqlite, "INSERT INTO pages VALUES (1, randomblob(3000))");
}

static int commit(sqlite3 *sqlite)
{
    return sqlite3_exec(sqlite, "COMMIT", NULL, NULL, NULL);
}

static void copy_file(const char *from, const char *to)
{
    char *bytes;
    size_t size;

    assert_true(g_file_get_contents(temporary_path(from), &bytes, &size, NULL));
    assert_true(g_file_set_contents(temporary_path(to), bytes, (gssize)size, NULL));
    g_free(bytes);
}

/* A copy has no index of its log, so SQLite keeps only the commits whose checksums hold. */
static int64_t sum_after_a_crash(void)
{
    const char *sql = "SELECT SUM(number), (SELECT * FROM pragma_integrity_check) FROM pages";
    sqlite3_stmt *statement;

    copy_file("store", "copy");
    copy_file("store-wal", "copy-wal");

    sqlite3 *copy = open_file("copy");

    assert_int_equal(sqlite3_prepare_v2(copy, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    assert_string_equal(sqlite3_column_text(statement, 1), "ok");

    int64_t sum = sqlite3_column_int64(statement, 0);

    sqlite3_finalize(statement);
    sqlite3_close(copy);
    return sum;
}

static int writes_to_commit(sqlite3 *sqlite, int64_t pages)
{
    execute(sqlite, "BEGIN IMMEDIATE");
    add_pages(sqlite, pages);
    write_count = 0;
    assert_int_equal(commit(sqlite), SQLITE_OK);
    return write_count;
}

TEST(twenty_pages_take_one_write_and_a_fresh_log_one_more)
{
    sqlite3 *sqlite = open_store();

    assert_int_equal(writes_to_commit(sqlite, 20), 1);
    assert_int_equal(sum_after_a_crash(), 20);

    execute(sqlite, "PRAGMA wal_checkpoint");
    assert_int_equal(writes_to_commit(sqlite, 20), 2);
    assert_int_equal(sum_after_a_crash(), 40);
    sqlite3_close(sqlite);
}

/* With a small cache, SQLite writes pages early, overwrites them in the log and reads them back. */
TEST(any_commit_outlasts_a_crash)
{
    sqlite3 *sqlite = open_store();
    int64_t rows = 0;
    int64_t sum = 0;

    for (int round = 0; round < ROUNDS; round++) {
        int64_t added = 1 + random_below(80);

        execute(sqlite,
                arena_printf(scratch, "PRAGMA cache_size = %" PRId64, 10 + random_below(200)));
        execute(sqlite, "BEGIN IMMEDIATE");
        add_pages(sqlite, added);
        rows += added;
        sum += added;
        for (int64_t passes = random_below(3); passes > 0; passes--) {
            execute(sqlite, "UPDATE pages SET number = number + 1");
            sum += rows;
        }
        assert_int_equal(commit(sqlite), SQLITE_OK);
        assert_int_equal(sum_after_a_crash(), sum);
    }
    sqlite3_close(sqlite);
}

/* The commit overwrites the log's last page, and reads it back while that write is still held. */
TEST(a_page_that_is_read_back_is_the_one_last_written)
{
    sqlite3 *sqlite = open_store();

    add_pages(sqlite, 2);
    execute(sqlite, "BEGIN IMMEDIATE; UPDATE pages SET number = 2 WHERE rowid = 1");
    assert_int_equal(sqlite3_db_cacheflush(sqlite), SQLITE_OK);
    execute(sqlite, "UPDATE pages SET number = 3");
    assert_int_equal(commit(sqlite), SQLITE_OK);
    assert_int_equal(sum_after_a_crash(), 6);
    sqlite3_close(sqlite);
}

TEST(what_a_rollback_leaves_in_the_buffer_harms_no_commit)
{
    sqlite3 *sqlite = open_store();

    execute(sqlite, "BEGIN IMMEDIATE");
    add_pages(sqlite, 5);
    assert_int_equal(sqlite3_db_cacheflush(sqlite), SQLITE_OK);
    execute(sqlite, "ROLLBACK");

    writes_to_commit(sqlite, 3);
    assert_int_equal(sum_after_a_crash(), 3);
    sqlite3_close(sqlite);
}

TEST(a_full_disk_fails_the_commit_and_spares_the_next)
{
    static const int64_t sizes[] = { 1, 100 }; /* it shows at the sync, or before */
    sqlite3 *sqlite = open_store();

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        execute(sqlite, "BEGIN IMMEDIATE");
        add_pages(sqlite, sizes[i]);
        is_disk_full = true;
        assert_int_equal(commit(sqlite), SQLITE_FULL);
        is_disk_full = false;

        execute(sqlite, "BEGIN IMMEDIATE");
        add_pages(sqlite, 1);
        assert_int_equal(commit(sqlite), SQLITE_OK);
        assert_int_equal(sum_after_a_crash(), i + 1);
    }
    sqlite3_close(sqlite);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(twenty_pages_take_one_write_and_a_fresh_log_one_more),
        RUN(any_commit_outlasts_a_crash),
        RUN(a_page_that_is_read_back_is_the_one_last_written),
        RUN(what_a_rollback_leaves_in_the_buffer_harms_no_commit),
        RUN(a_full_disk_fails_the_commit_and_spares_the_next),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
