#include "db/sqlite/internal.h"

/* SQLite's own file layer takes less than 128 KiB in a write. */
#define MOST_GATHERED (120 * KIB)

#define LOG_HEADER_SIZE 32

/* The log's methods during a commit, and the bytes that they have not passed on yet. */
struct gatherer {
    sqlite3_io_methods methods; /* first, for gatherer_of */
    const sqlite3_io_methods *real;
    sqlite3_int64 offset;
    int size;
    char bytes[MOST_GATHERED];
};

static struct gatherer *gatherer_of(const sqlite3_file *log)
{
    return (struct gatherer *)log->pMethods;
}

static int pass_on(sqlite3_file *log)
{
    struct gatherer *gatherer = gatherer_of(log);
    int size = gatherer->size;

    if (size == 0)
        return SQLITE_OK;
    gatherer->size = 0;
    return gatherer->real->xWrite(log, gatherer->bytes, size, gatherer->offset);
}

static int write_log(sqlite3_file *log, const void *bytes, int size, sqlite3_int64 offset)
{
    struct gatherer *gatherer = gatherer_of(log);
    bool follows = offset == gatherer->offset + gatherer->size;
    bool fits = (size_t)gatherer->size + (size_t)size <= MOST_GATHERED;
    int result = follows && fits ? SQLITE_OK : pass_on(log);

    REQUIRE((size_t)size <= MOST_GATHERED); /* no page is over 64 KiB */
    if (result != SQLITE_OK)
        return result;

    if (gatherer->size == 0)
        gatherer->offset = offset;
    memcpy(gatherer->bytes + gatherer->size, bytes, (size_t)size);
    gatherer->size += size;
    return SQLITE_OK;
}

/* A transaction that outgrew the cache reads its pages back, to renew their checksums. */
static int read_log(sqlite3_file *log, void *bytes, int size, sqlite3_int64 offset)
{
    int result = pass_on(log);

    return result == SQLITE_OK ? gatherer_of(log)->real->xRead(log, bytes, size, offset) : result;
}

/* A log that starts afresh has its header synced first. Any other sync ends the gathering, as no
 * later one is sure to come and send on what follows. */
static int sync_log(sqlite3_file *log, int flags)
{
    const struct gatherer *gatherer = gatherer_of(log);
    bool is_of_header = gatherer->offset == 0 && gatherer->size == LOG_HEADER_SIZE;
    int result = pass_on(log);

    if (!is_of_header)
        log->pMethods = gatherer->real;
    return result == SQLITE_OK ? gatherer->real->xSync(log, flags) : result;
}

int sqlite_step_commit(sqlite3_stmt *commit)
{
    struct gatherer gatherer; /* its bytes are left as they are: clearing them would cost more */
    sqlite3_file *log = NULL;

    sqlite3_file_control(sqlite3_db_handle(commit), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    REQUIRE(log != NULL && log->pMethods != NULL);

    gatherer.real = log->pMethods;
    gatherer.methods = *log->pMethods;
    gatherer.methods.xWrite = write_log;
    gatherer.methods.xRead = read_log;
    gatherer.methods.xSync = sync_log;
    gatherer.offset = 0;
    gatherer.size = 0;
    log->pMethods = &gatherer.methods;

    int result = sqlite3_step(commit);

    /* What a failed commit leaves unwritten is not needed. */
    log->pMethods = gatherer.real;
    REQUIRE(result != SQLITE_DONE || gatherer.size == 0);
    return result;
}
