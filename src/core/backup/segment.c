#include "core/backup/segment.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#define FORMAT 1
#define COMPRESSION_LEVEL 1
#define SMALLEST_PAGE_SIZE 512
#define LARGEST_PAGE_SIZE 65536

/* This leaves room for the header and the pages' numbers. */
#define MAX_CONTENT_SIZE (SEGMENT_MAX_PAGE_BYTES + MIB)

struct header {
    uint32_t format;
    uint32_t page_size;
    uint32_t page_count;
};

/* The output has room for the worst case, so the call takes all of its input. */
static void compress(ZSTD_CCtx *compressor, ZSTD_outBuffer *out, const void *bytes, size_t size)
{
    ZSTD_inBuffer in = { bytes, size, 0 };

    REQUIRE(!ZSTD_isError(ZSTD_compressStream2(compressor, out, &in, ZSTD_e_continue)));
    REQUIRE(in.pos == size);
}

struct slice segment_pack(struct arena *arena, struct page_view *view, const struct bitmap *numbers)
{
    struct header header = {
        GUINT32_TO_LE(FORMAT),
        GUINT32_TO_LE((uint32_t)view->page_size),
        GUINT32_TO_LE((uint32_t)view->page_count),
    };
    size_t size = sizeof header + bitmap_count(numbers) * (sizeof(uint32_t) + view->page_size);
    ZSTD_outBuffer out = { arena_alloc(arena, ZSTD_compressBound(size)), ZSTD_compressBound(size),
                           0 };
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    char *page = arena_zalloc(arena, view->page_size);

    REQUIRE(compressor != NULL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, true);
    ZSTD_CCtx_setPledgedSrcSize(compressor, size);
    compress(compressor, &out, &header, sizeof header);

    for (size_t number = 0; (number = bitmap_next(numbers, number + 1)) != BITMAP_END;) {
        uint32_t stored_number = GUINT32_TO_LE((uint32_t)number);

        page_view_read(view, number, page);
        compress(compressor, &out, &stored_number, sizeof stored_number);
        compress(compressor, &out, page, view->page_size);
    }
    REQUIRE(ZSTD_endStream(compressor, &out) == 0);
    ZSTD_freeCCtx(compressor);
    return (struct slice){ out.dst, out.pos };
}

static enum rc refuse_damaged(struct err *err)
{
    return err_set(err, RC_INVALID, "it is damaged");
}

static enum rc refuse_unwritten(struct err *err)
{
    return err_set(err, RC_UNAVAILABLE, "cannot write the store: %s", strerror(errno));
}

static uint32_t read_number(const char *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_LE(number);
}

static enum rc write_pages(struct slice content, int fd, struct err *err)
{
    uint32_t format = read_number(content.data + offsetof(struct header, format));
    size_t page_size = read_number(content.data + offsetof(struct header, page_size));
    size_t page_count = read_number(content.data + offsetof(struct header, page_count));
    size_t entry_size = sizeof(uint32_t) + page_size;

    if (format != FORMAT)
        return err_set(err, RC_INVALID, "it is from a newer bida");
    if (page_size < SMALLEST_PAGE_SIZE || page_size > LARGEST_PAGE_SIZE ||
        (content.size - sizeof(struct header)) % entry_size != 0)
        return refuse_damaged(err);
    if (ftruncate(fd, (off_t)(page_count * page_size)) != 0)
        return refuse_unwritten(err);

    for (size_t at = sizeof(struct header); at < content.size; at += entry_size) {
        size_t number = read_number(content.data + at);
        const char *page = content.data + at + sizeof(uint32_t);

        if (number == 0 || number > page_count)
            return refuse_damaged(err);
        errno = ENOSPC; /* which is the cause of a short write */
        if (pwrite(fd, page, page_size, (off_t)((number - 1) * page_size)) != (ssize_t)page_size)
            return refuse_unwritten(err);
    }
    return RC_OK;
}

enum rc segment_apply(struct slice segment, int fd, struct err *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(segment.data, segment.size);

    if (size < sizeof(struct header) || size > MAX_CONTENT_SIZE)
        return refuse_damaged(err);

    char *content = g_malloc(size);
    enum rc rc = ZSTD_decompress(content, size, segment.data, segment.size) == size
                     ? write_pages((struct slice){ content, size }, fd, err)
                     : refuse_damaged(err);

    g_free(content);
    return rc;
}
