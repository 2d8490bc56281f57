#include <glib.h>

#include "base/cast.h"
#include "core/files/files.h"

static void read_chunk(struct txn *txn, struct op *op)
{
    struct file_reader *reader = INPUT_OF(file_reader, op);
    struct slice chunk = files_read_chunk(txn, reader->id, reader->chunk_offset);

    reader->chunk_size = min_size(chunk.size, FILE_CHUNK_SIZE);
    if (chunk.data != NULL)
        memcpy(reader->chunk, chunk.data, reader->chunk_size);
}

static void load_chunk(struct file_reader *reader, int64_t chunk_offset)
{
    struct op op = {
        .kind = OP_READ(read_chunk),
        OP_INPUT(file_reader, reader),
        .urgency = URGENCY_BULK,
    };

    if (reader->chunk == NULL)
        reader->chunk = g_malloc(FILE_CHUNK_SIZE);
    reader->chunk_offset = chunk_offset;
    if (engine_call(reader->engine, &op) != RC_OK) {
        reader->chunk_size = 0;
        reader->has_store_failed = true;
    }
}

size_t file_reader_read(struct file_reader *reader, int64_t offset, char *into, size_t size)
{
    size_t inside = (size_t)offset % FILE_CHUNK_SIZE;
    int64_t chunk_offset = offset - (int64_t)inside;

    if (reader->chunk_size == 0 || reader->chunk_offset != chunk_offset)
        load_chunk(reader, chunk_offset);
    if (inside >= reader->chunk_size)
        return 0;

    size = min_size(size, reader->chunk_size - inside);
    memcpy(into, reader->chunk + inside, size);
    return size;
}

void file_reader_fini(struct file_reader *reader)
{
    g_free(reader->chunk);
    reader->chunk = NULL;
    reader->chunk_size = 0;
}
