/* pages.h - notes which pages of a SQLite store change, and reads pages as they were at one commit.
 *
 * A continuous backup is made of these two. It needs no hold on the log between reads, so a backup
 * that falls behind costs one bit for each page, and no disk. Pages are numbered from 1. */
#ifndef DB_SQLITE_PAGES_H
#define DB_SQLITE_PAGES_H

#include <glib.h>

#include "base/bitmap.h"
#include "db/db.h"

#define LOG_SALT_SIZE 8

/* It starts as zeros, and belongs to the writer's thread while the writer is open. */
struct page_tracker {
    struct bitmap changed;
    bool has_lost_track; /* another program has restarted the log, so any page may have changed */

    /* These describe the log, as far as it has been read. Each restart of it changes its salt. */
    GArray *frame_pages; /* for each frame, the uint32_t number of its page */
    char salt[LOG_SALT_SIZE];
};

/* From now until `writer` is closed, the tracker gets each page that is committed, and also those
 * that are in the log already. Call it inside a transaction. */
void page_tracker_attach(struct page_tracker *tracker, struct db *writer);

void page_tracker_fini(struct page_tracker *tracker);

/* A view is the store as it was at one commit. Set `reader`, and leave the rest zero. While a view
 * is open, the log cannot restart and grows, so close it soon. One thread at a time. */
struct page_view {
    struct db *reader;
    size_t page_size;
    size_t page_count;

    /* Only pages.c uses these. */
    GArray *frame_pages; /* NULL while the view is closed */
    GHashTable *last_frames;
    char salt[LOG_SALT_SIZE];
};

/* Opens the view at the latest commit, up to which the tracker is complete. Call it inside one of
 * the writer's transactions, so that no other commit can come in between. */
void page_view_open(struct page_view *view, const struct page_tracker *tracker);

/* A failure is reported by page_view_close. */
void page_view_read(struct page_view *view, size_t number, void *page);

MUST_USE enum rc page_view_close(struct page_view *view, struct err *err);

#endif
