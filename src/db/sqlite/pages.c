/* Debian's SQLite has no way to read a page, so this reads the log and its index itself. Their
 * formats are in sqlite.org/fileformat2.html and sqlite.org/walformat.html. */
#include "db/sqlite/pages.h"

#include "db/sqlite/internal.h"

#define LOG_HEADER_SIZE 32
#define LOG_SALT_OFFSET 16
#define FRAME_HEADER_SIZE 24
#define INDEX_REGION_SIZE 32768

/* The index stores the largest page size as 1. */
#define LARGEST_PAGE_SIZE 65536

/* The index of the log starts with this, in the machine's own byte order. */
struct index_header {
    uint32_t version;
    uint32_t unused;
    uint32_t change_count;
    uint8_t is_initialized;
    uint8_t has_big_endian_checksums;
    uint16_t page_size;
    uint32_t frame_count;
    uint32_t page_count;
    uint32_t frame_checksum[2];
    char salt[LOG_SALT_SIZE];
};

static sqlite3_file *file_of(const struct db *db, int pointer)
{
    const struct sqlite_session *session = db->session;
    sqlite3_file *file = NULL;

    sqlite3_file_control(session->sqlite, "main", pointer, &file);
    REQUIRE(file != NULL && file->pMethods != NULL);
    return file;
}

static struct index_header read_index(const struct db *db)
{
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_FILE_POINTER);
    volatile void *region = NULL;

    /* The connection has read the store, so the region is mapped already. */
    file->pMethods->xShmMap(file, 0, INDEX_REGION_SIZE, false, &region);
    REQUIRE(region != NULL);
    return *(const volatile struct index_header *)region;
}

static int read_log(const struct db *db, void *bytes, size_t size, int64_t offset)
{
    sqlite3_file *log = file_of(db, SQLITE_FCNTL_JOURNAL_POINTER);

    return log->pMethods->xRead(log, bytes, (int)size, offset);
}

/* Frames are counted from 0 here. */
static int64_t frame_offset(size_t frame, size_t page_size)
{
    return (int64_t)(LOG_HEADER_SIZE + frame * (FRAME_HEADER_SIZE + page_size));
}

/* Returns whether the log has restarted since the tracker last saw it. */
static bool follow_restart(struct page_tracker *tracker, const struct index_header *index)
{
    if (memcmp(tracker->salt, index->salt, LOG_SALT_SIZE) == 0)
        return false;
    memcpy(tracker->salt, index->salt, LOG_SALT_SIZE);
    g_array_set_size(tracker->frame_pages, 0);
    return true;
}

void sqlite_track_commit(struct db *db)
{
    struct page_tracker *tracker = ((struct sqlite_session *)db->session)->tracker;

    if (tracker == NULL)
        return;

    struct index_header index = read_index(db);

    follow_restart(tracker, &index);
}

void sqlite_track_log(struct db *db)
{
    struct page_tracker *tracker = ((struct sqlite_session *)db->session)->tracker;

    if (tracker == NULL || db_failed(db))
        return;

    struct index_header index = read_index(db);
    size_t page_size = index.page_size == 1 ? LARGEST_PAGE_SIZE : index.page_size;

    if (follow_restart(tracker, &index))
        tracker->has_lost_track = true;

    for (size_t frame = tracker->frame_pages->len; frame < index.frame_count; frame++) {
        uint32_t number;

        if (read_log(db, &number, sizeof number, frame_offset(frame, page_size)) != SQLITE_OK) {
            db_fail(db, RC_UNAVAILABLE, "the store's disk failed while its log was read");
            return;
        }
        number = GUINT32_FROM_BE(number);
        g_array_append_val(tracker->frame_pages, number);
        bitmap_add(&tracker->changed, number);
    }
}

void page_tracker_attach(struct page_tracker *tracker, struct db *writer)
{
    struct sqlite_session *session = writer->session;

    if (session->tracker != NULL || db_failed(writer))
        return;
    session->tracker = tracker;
    tracker->frame_pages = g_array_new(false, false, sizeof(uint32_t));
    sqlite_track_commit(writer);
    sqlite_track_log(writer);
}

void page_tracker_fini(struct page_tracker *tracker)
{
    bitmap_fini(&tracker->changed);
    if (tracker->frame_pages != NULL)
        g_array_unref(tracker->frame_pages);
}

void page_view_open(struct page_view *view, const struct page_tracker *tracker)
{
    REQUIRE(view->frame_pages == NULL);
    db_begin(view->reader);
    view->page_count = (size_t)db_query_int(view->reader, "PRAGMA page_count", DB_NO_ARGS);
    view->page_size = (size_t)db_query_int(view->reader, "PRAGMA page_size", DB_NO_ARGS);
    view->frame_pages = g_array_copy(tracker->frame_pages);
    memcpy(view->salt, tracker->salt, LOG_SALT_SIZE);
}

/* Returns the last frame that has the page, or NULL. The map is made here, and not as the view
 * opens, because the writer waits for that. */
static const uint32_t *find_frame(struct page_view *view, size_t number)
{
    if (view->last_frames == NULL) {
        view->last_frames = g_hash_table_new(g_int_hash, g_int_equal);
        for (size_t i = 0; i < view->frame_pages->len; i++)
            g_hash_table_add(view->last_frames, &g_array_index(view->frame_pages, uint32_t, i));
    }
    return g_hash_table_lookup(view->last_frames, &(uint32_t){ (uint32_t)number });
}

/* If the main file had every frame as the view opened, the log may restart under it. Its salt is
 * then written before any frame is, so a page is good if the salt is still the same afterwards.
 * Returns SQLITE_NOTFOUND if the page is to be read from the main file. */
static int read_from_log(struct page_view *view, size_t number, void *page)
{
    const uint32_t *found = find_frame(view, number);
    char salt[LOG_SALT_SIZE];

    if (found == NULL)
        return SQLITE_NOTFOUND;

    size_t frame = (size_t)(found - &g_array_index(view->frame_pages, uint32_t, 0));
    int64_t offset = frame_offset(frame, view->page_size) + FRAME_HEADER_SIZE;
    int page_result = read_log(view->reader, page, view->page_size, offset);
    int salt_result = read_log(view->reader, salt, sizeof salt, LOG_SALT_OFFSET);

    if (salt_result != SQLITE_OK && salt_result != SQLITE_IOERR_SHORT_READ)
        return salt_result;
    return memcmp(salt, view->salt, sizeof salt) == 0 ? page_result : SQLITE_NOTFOUND;
}

void page_view_read(struct page_view *view, size_t number, void *page)
{
    if (db_failed(view->reader))
        return;

    sqlite3_file *file = file_of(view->reader, SQLITE_FCNTL_FILE_POINTER);
    int result = read_from_log(view, number, page);

    if (result == SQLITE_NOTFOUND) {
        result = file->pMethods->xRead(file, page, (int)view->page_size,
                                       (int64_t)((number - 1) * view->page_size));

        /* A free page at the end may never have been written. It is read as zeros. */
        if (result == SQLITE_IOERR_SHORT_READ)
            result = SQLITE_OK;
    }
    if (result != SQLITE_OK)
        db_fail(view->reader, RC_UNAVAILABLE, "the store's disk failed while a page was read");
}

enum rc page_view_close(struct page_view *view, struct err *err)
{
    if (view->frame_pages == NULL)
        return RC_OK;

    if (view->last_frames != NULL)
        g_hash_table_unref(view->last_frames);
    g_array_unref(view->frame_pages);
    view->last_frames = NULL;
    view->frame_pages = NULL;
    return db_commit(view->reader, err);
}
