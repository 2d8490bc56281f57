#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/backup/catalog.h"
#include "core/backup/segment.h"
#include "db/migrations/restore_mark.h"

#define ROUNDS 60
#define LARGEST_ROW 9000

/* This is enough for the log to be checkpointed, and so to restart at the next write. */
#define FILL_SQL                                                                   \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 17)" \
    " REPLACE INTO rows SELECT -i, ?, zeroblob(1000000) || ? FROM n"

static struct db *open_db(const char *name, enum db_access access)
{
    const char *url = arena_printf(scratch, "sqlite:%s", temporary_path(name));
    struct db *db;
    struct err err;

    assert_int_equal(db_open(url, access, &db, &err), RC_OK);
    return db;
}

static void commit(struct db *db)
{
    struct err err;

    assert_int_equal(db_commit(db, &err), RC_OK);
}

static void change_at_random(struct db *writer)
{
    int64_t stamp = random_below(1000000);
    struct err err;

    db_begin(writer);
    for (int64_t left = random_below(20); left > 0; left--) {
        db_exec(
            writer, "REPLACE INTO rows VALUES (?, ?, zeroblob(?))",
            DB_ARGS(db_int(random_below(300)), db_int(stamp), db_int(random_below(LARGEST_ROW))));
    }
    db_exec(writer, "DELETE FROM rows WHERE id = ?", DB_ARGS(db_int(random_below(300))));
    if (random_below(25) == 0)
        db_exec(writer, FILL_SQL, DB_ARGS(db_int(stamp), db_int(stamp)));
    if (random_below(8) == 0)
        db_fail(writer, RC_INVALID, "it is rolled back");
    assert_in_range(db_commit(writer, &err), RC_OK, RC_INVALID);
}

static void change_a_few_times(struct db *writer)
{
    for (int64_t left = random_below(3); left > 0; left--)
        change_at_random(writer);
}

static int64_t digest(struct db *db)
{
    return db_query_int(db, "SELECT SUM(id * stamp + length(data)) FROM rows", DB_NO_ARGS);
}

static void check_copy(int64_t expected)
{
    const char *url = arena_printf(scratch, "sqlite:%s", temporary_path("copy.db"));
    struct err err;

    assert_int_equal(db_check_integrity(url, &err), RC_OK);

    struct db *copy = open_db("copy.db", DB_EXPORT);

    db_begin(copy);
    assert_int_equal(digest(copy), expected);
    commit(copy);
    db_close(copy);
}

/* The store goes on changing while the view is open. */
static void copy_changes(struct db *writer, struct page_tracker *tracker, struct page_view *view,
                         int fd)
{
    struct arena *arena = arena_new();
    struct err err;

    db_begin(writer);
    page_view_open(view, tracker);

    int64_t expected = digest(writer);
    struct bitmap changed = tracker->changed;

    tracker->changed = (struct bitmap){ 0 };
    commit(writer);
    change_a_few_times(writer);

    struct slice segment = segment_pack(arena, view, &changed);

    assert_int_equal(page_view_close(view, &err), RC_OK);
    assert_int_equal(segment_apply(segment, fd, &err), RC_OK);
    check_copy(expected);
    bitmap_fini(&changed);
    arena_free(arena);
}

TEST(the_changed_pages_make_a_copy_of_the_store_at_the_views_commit)
{
    struct db *writer = open_db("store.db", DB_READ_WRITE);
    struct page_view view = { .reader = open_db("store.db", DB_READ_ONLY) };
    struct page_tracker tracker = { 0 };
    int fd = open(temporary_path("copy.db"), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);

    db_begin(writer);
    page_tracker_attach(&tracker, writer);
    db_exec(writer, "CREATE TABLE rows (id INTEGER PRIMARY KEY, stamp, data)", DB_NO_ARGS);
    commit(writer);

    for (int round = 0; round < ROUNDS; round++) {
        change_a_few_times(writer);

        /* Each log that is full then restarts under the view. */
        if (round % 20 == 10) {
            db_begin(writer);
            db_exec(writer, FILL_SQL, DB_ARGS(db_int(round), db_int(round)));
            commit(writer);
        }
        copy_changes(writer, &tracker, &view, fd);
    }
    assert_false(tracker.has_lost_track);

    close(fd);
    db_close(view.reader);
    db_close(writer);
    page_tracker_fini(&tracker);
}

TEST(a_name_gives_back_what_it_was_made_of)
{
    for (int i = 0; i < 2000; i++) {
        struct generation_name generation = { random_below(200 * YEAR_MS), "0123abcd",
                                              random_below(2) * i };
        struct segment_name segment = { 1 + random_below(99999999), random_below(200 * YEAR_MS),
                                        random_below(2) == 0 };
        const char *folder = catalog_folder(scratch, &generation);
        const char *file = catalog_path(scratch, &generation, &segment) + strlen(folder) + 1;
        struct generation_name read_generation;
        struct segment_name read_segment;

        assert_true(catalog_parse_generation(folder, &read_generation));
        assert_true(catalog_parse_segment(file, &read_segment));
        assert_int_equal(read_generation.started_at, generation.started_at);
        assert_string_equal(read_generation.store_id, generation.store_id);
        assert_int_equal(read_generation.timeline, generation.timeline);
        assert_int_equal(read_segment.number, segment.number);
        assert_int_equal(read_segment.date_ms, segment.date_ms);
        assert_int_equal(read_segment.is_point, segment.is_point);

        /* A write that a crash has cut short leaves such a name. */
        assert_false(
            catalog_parse_segment(arena_printf(scratch, "%s.A1B2C3", file), &read_segment));
        assert_false(catalog_parse_generation(file, &read_generation));
    }
}

TEST(a_bitmap_has_what_was_added_and_not_removed)
{
    bool has[700] = { false };
    struct bitmap bitmap = { 0 };

    for (int i = 0; i < 3000; i++) {
        size_t number = (size_t)random_below(COUNT_OF(has));
        size_t next = (size_t)random_below(COUNT_OF(has));

        has[number] = random_below(3) == 0;
        (has[number] ? bitmap_add : bitmap_remove)(&bitmap, number);

        size_t found = bitmap_next(&bitmap, next);

        while (next < COUNT_OF(has) && !has[next])
            next++;
        assert_int_equal(found, next == COUNT_OF(has) ? BITMAP_END : next);
    }
    bitmap_fini(&bitmap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(the_changed_pages_make_a_copy_of_the_store_at_the_views_commit),
        RUN(a_name_gives_back_what_it_was_made_of),
        RUN(a_bitmap_has_what_was_added_and_not_removed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
