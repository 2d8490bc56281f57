#include "db/table.h"
#include "support.h"

#include <errno.h>
#include <sys/uio.h>

#define PARENTS 3
#define CHILDREN 1000

struct link {
    int64_t parent;
    int64_t child;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct link, parent, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct link, child, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("links", struct link, columns);

static int cached_pages_left;

/* This replaces the C library's, so that the test decides which pages are cached. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those names are reserved
ssize_t preadv2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    (void)fd;
    (void)parts;
    (void)count;
    (void)offset;
    (void)flags;
    errno = EAGAIN;
    return cached_pages_left-- > 0 ? 1 : -1;
}

static struct db *begin(void)
{
    struct db *db;
    struct err err;

    assert_int_equal(db_open(arena_printf(scratch, "sqlite:%s", temporary_path("store")),
                             DB_READ_WRITE, &db, &err),
                     RC_OK);
    db_begin(db);
    return db;
}

static void commit(struct db *db)
{
    struct err err;

    assert_int_equal(db_commit(db, &err), RC_OK);
    db_close(db);
}

static void store_links(void)
{
    struct db *db = begin();

    db_exec(db, "CREATE TABLE links (parent, child, PRIMARY KEY (parent, child)) WITHOUT ROWID",
            DB_NO_ARGS);
    db_exec(db, "CREATE TABLE rounds (number)", DB_NO_ARGS);
    for (int64_t i = 0; i < (int64_t)PARENTS * CHILDREN; i++)
        db_exec(db, "INSERT INTO links VALUES (?, ?)", DB_ARGS(db_int(i / CHILDREN), db_int(i)));
    commit(db);
}

TEST(each_row_is_fetched_once_whichever_page_is_the_first_that_is_not_cached)
{
    int64_t round = 0;

    store_links();
    do {
        struct db *db = begin();

        db_exec(db, "INSERT INTO rounds VALUES (1)", DB_NO_ARGS);
        cached_pages_left = (int)round++;

        struct list links =
            db_fetch(db, scratch, &table, DB_ARGS(db_int(0), db_int(1), db_int(2)), DB_NO_LOCK);

        assert_int_equal(links.count, PARENTS * CHILDREN);
        for (size_t i = 0; i < links.count; i++)
            assert_int_equal(((struct link *)list_at(&links, i))->child, i);
        assert_int_equal(db_query_int(db, "SELECT COUNT(*) FROM rounds", DB_NO_ARGS), round);
        commit(db);
    } while (cached_pages_left < 0);

    assert_true(round > PARENTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(each_row_is_fetched_once_whichever_page_is_the_first_that_is_not_cached),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
