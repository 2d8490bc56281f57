/* A shim over SQLite's default VFS, which joins the writes to a log. SQLite writes each page with
 * two system calls, for a header of 24 bytes and for the page. Other files are not wrapped. */
#include "db/sqlite/internal.h"

#include <pthread.h>

/* SQLite's own file layer accepts less than 128 KiB in one write. */
#define BUFFER_SIZE (120 * KIB)

/* The default VFS's own struct follows this one. */
struct log_file {
    sqlite3_file base;
    char *buffer; /* NULL until the first write, as readers never need one */
    sqlite3_int64 offset;
    int size;
};

static sqlite3_vfs *default_vfs;
static sqlite3_vfs shim;

static sqlite3_file *real(sqlite3_file *file)
{
    return (sqlite3_file *)((struct log_file *)file + 1);
}

/* A failure fails the transaction, so the bytes are not needed any more. */
static int flush(sqlite3_file *file)
{
    struct log_file *log = (struct log_file *)file;
    int size = log->size;

    if (size == 0)
        return SQLITE_OK;
    log->size = 0;
    return real(file)->pMethods->xWrite(real(file), log->buffer, size, log->offset);
}

static int device_characteristics(sqlite3_file *file)
{
    return real(file)->pMethods->xDeviceCharacteristics(real(file));
}

static int write_log(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct log_file *log = (struct log_file *)file;
    bool follows = offset == log->offset + log->size;
    bool fits = (size_t)log->size + (size_t)size <= BUFFER_SIZE;
    int result = follows && fits ? SQLITE_OK : flush(file);

    REQUIRE((size_t)size <= BUFFER_SIZE); /* no page is over 64 KiB */
    if (result != SQLITE_OK)
        return result;
    if (log->buffer == NULL)
        log->buffer = sqlite3_malloc(BUFFER_SIZE);
    if (log->buffer == NULL)
        return SQLITE_IOERR_NOMEM;

    if (log->size == 0)
        log->offset = offset;
    memcpy(log->buffer + log->size, bytes, (size_t)size);
    log->size += size;

    /* On any other device, SQLite pads a commit after its sync, and readers need those bytes. */
    bool ends_with_sync = (device_characteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) != 0;

    return ends_with_sync ? SQLITE_OK : flush(file);
}

static int read_log(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    int result = flush(file);

    return result == SQLITE_OK ? real(file)->pMethods->xRead(real(file), bytes, size, offset)
                               : result;
}

static int sync_log(sqlite3_file *file, int flags)
{
    int result = flush(file);

    return result == SQLITE_OK ? real(file)->pMethods->xSync(real(file), flags) : result;
}

static int truncate_log(sqlite3_file *file, sqlite3_int64 size)
{
    int result = flush(file);

    return result == SQLITE_OK ? real(file)->pMethods->xTruncate(real(file), size) : result;
}

static int measure_log(sqlite3_file *file, sqlite3_int64 *size)
{
    int result = flush(file);

    return result == SQLITE_OK ? real(file)->pMethods->xFileSize(real(file), size) : result;
}

/* Each commit ends with a sync, so what is still buffered belongs to no commit. */
static int close_log(sqlite3_file *file)
{
    sqlite3_free(((struct log_file *)file)->buffer);
    return real(file)->pMethods->xClose(real(file));
}

static int control_log(sqlite3_file *file, int operation, void *argument)
{
    return real(file)->pMethods->xFileControl(real(file), operation, argument);
}

static int sector_size(sqlite3_file *file)
{
    return real(file)->pMethods->xSectorSize(real(file));
}

/* SQLite takes its locks on the main file, and never on the log. */
static const sqlite3_io_methods log_methods = {
    .iVersion = 1,
    .xClose = close_log,
    .xRead = read_log,
    .xWrite = write_log,
    .xTruncate = truncate_log,
    .xSync = sync_log,
    .xFileSize = measure_log,
    .xFileControl = control_log,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = device_characteristics,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted_flags)
{
    (void)vfs;
    if ((flags & SQLITE_OPEN_WAL) == 0)
        return default_vfs->xOpen(default_vfs, name, file, flags, granted_flags);

    *(struct log_file *)file = (struct log_file){ 0 };

    int result = default_vfs->xOpen(default_vfs, name, real(file), flags, granted_flags);

    if (result == SQLITE_OK)
        file->pMethods = &log_methods;
    return result;
}

static void register_shim(void)
{
    /* Memory statistics put a lock around each allocation. This must precede any other call. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

    default_vfs = sqlite3_vfs_find(NULL);
    REQUIRE(default_vfs != NULL);
    shim = *default_vfs;
    shim.zName = "bida";
    shim.szOsFile += (int)sizeof(struct log_file);
    shim.xOpen = open_file;
    REQUIRE(sqlite3_vfs_register(&shim, false) == SQLITE_OK);
}

const char *sqlite_vfs_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_shim);
    return shim.zName;
}
