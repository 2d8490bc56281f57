#include "db/sqlite/internal.h"

/* SQLite's own file layer accepts less than 128 KiB in one write. */
#define BUFFER_SIZE (120 * KIB)

#define LOG_HEADER_SIZE 32

/* This has the log's methods during a commit, and the bytes that are not written yet. */
struct write_buffer {
    sqlite3_io_methods methods; /* must be first, for buffer_of */
    const sqlite3_io_methods *real;
    sqlite3_int64 offset;
    int size;
    char bytes[BUFFER_SIZE];
};

static struct write_buffer *buffer_of(const sqlite3_file *log)
{
    return (struct write_buffer *)log->pMethods;
}

static int flush(sqlite3_file *log)
{
    struct write_buffer *buffer = buffer_of(log);
    int size = buffer->size;

    if (size == 0)
        return SQLITE_OK;
    buffer->size = 0;
    return buffer->real->xWrite(log, buffer->bytes, size, buffer->offset);
}

static int write_log(sqlite3_file *log, const void *bytes, int size, sqlite3_int64 offset)
{
    struct write_buffer *buffer = buffer_of(log);
    bool follows = offset == buffer->offset + buffer->size;
    bool fits = (size_t)buffer->size + (size_t)size <= BUFFER_SIZE;
    int result = follows && fits ? SQLITE_OK : flush(log);

    REQUIRE((size_t)size <= BUFFER_SIZE); /* no page is over 64 KiB */
    if (result != SQLITE_OK)
        return result;

    if (buffer->size == 0)
        buffer->offset = offset;
    memcpy(buffer->bytes + buffer->size, bytes, (size_t)size);
    buffer->size += size;
    return SQLITE_OK;
}

/* A transaction that outgrew the cache reads its pages back, to renew their checksums. */
static int read_log(sqlite3_file *log, void *bytes, int size, sqlite3_int64 offset)
{
    int result = flush(log);

    return result == SQLITE_OK ? buffer_of(log)->real->xRead(log, bytes, size, offset) : result;
}

/* A new log has its header synced first. Any other sync ends the buffering, because there may be no
 * later sync to flush what follows. */
static int sync_log(sqlite3_file *log, int flags)
{
    const struct write_buffer *buffer = buffer_of(log);
    bool is_header = buffer->offset == 0 && buffer->size == LOG_HEADER_SIZE;
    int result = flush(log);

    if (!is_header)
        log->pMethods = buffer->real;
    return result == SQLITE_OK ? buffer->real->xSync(log, flags) : result;
}

int sqlite_step_commit(sqlite3_stmt *commit)
{
    struct write_buffer buffer; /* not cleared, because that would be slow */
    sqlite3_file *log = NULL;

    sqlite3_file_control(sqlite3_db_handle(commit), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    REQUIRE(log != NULL && log->pMethods != NULL);

    buffer.real = log->pMethods;
    buffer.methods = *log->pMethods;
    buffer.methods.xWrite = write_log;
    buffer.methods.xRead = read_log;
    buffer.methods.xSync = sync_log;
    buffer.offset = 0;
    buffer.size = 0;
    log->pMethods = &buffer.methods;

    int result = sqlite3_step(commit);

    /* What a failed commit leaves unwritten is not needed. */
    log->pMethods = buffer.real;
    REQUIRE(result != SQLITE_DONE || buffer.size == 0);
    return result;
}
