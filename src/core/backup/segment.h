/* segment.h - the contents of one file of a backup. Any thread.
 *
 * It is one Zstandard frame with a checksum. Inside, all numbers have 32 bits, lowest byte first:
 * the format, which is 1, the size of a page, and how many pages the store has. Then come the
 * pages, each after its number. */
#ifndef CORE_BACKUP_SEGMENT_H
#define CORE_BACKUP_SEGMENT_H

#include "base/bitmap.h"
#include "db/sqlite/pages.h"

/* The pages of one segment may take this much before they are compressed. */
#define SEGMENT_MAX_PAGE_BYTES (64 * MIB)

/* Reads the pages in `numbers` from an open view. */
struct slice segment_pack(struct arena *arena, struct page_view *view,
                          const struct bitmap *numbers);

/* Writes the segment's pages into the file of a store, and gives that file its size. */
MUST_USE enum rc segment_apply(struct slice segment, int fd, struct err *err);

#endif
