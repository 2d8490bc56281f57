/* The simulated disk as SQLite's default VFS, with the locks and the shared memory of one process.
 */
#include <sqlite3.h>

#include "base/list.h"
#include "base/text/text.h"
#include "world/disk.h"
#include "world/machine.h"
#include "world/random.h"
#include "world/trace.h"

#define MAX_PATH_SIZE 100
#define SECTOR_SIZE 4096
#define JULIAN_DAY_OF_1970 2440587.5

/* The connections to one file share this. */
struct shared {
    struct disk_file *file;
    int readers;
    const struct handle *writer; /* it holds RESERVED or more */
    GPtrArray *regions;
    int mapped_count;
    int region_locks[SQLITE_SHM_NLOCK]; /* how many share each lock; -1 if one has it alone */
};

struct handle {
    sqlite3_file base;
    struct shared *shared;
    int lock;
    bool is_mapped;
    unsigned region_locks_held;
};

static struct list all_shared;

static struct handle *handle_of(sqlite3_file *file)
{
    return (struct handle *)file;
}

static struct disk_file *disk_file_of(sqlite3_file *file)
{
    return handle_of(file)->shared->file;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    if (disk_read(disk_file_of(file), bytes, (size_t)size, (size_t)offset) != DISK_OK)
        return SQLITE_IOERR_READ;
    return offset + size > disk_file_of(file)->cached->len ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    static const int results[] = {
        [DISK_IS_FULL] = SQLITE_FULL,
        [DISK_HAS_FAILED] = SQLITE_IOERR_WRITE,
    };

    return results[disk_write(disk_file_of(file), (struct slice){ bytes, (size_t)size },
                              (size_t)offset)];
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    disk_truncate(disk_file_of(file), (size_t)size);
    return SQLITE_OK;
}

static int sync_file(sqlite3_file *file, int flags)
{
    (void)flags;
    return disk_sync(disk_file_of(file)) == DISK_OK ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = disk_file_of(file)->cached->len;
    return SQLITE_OK;
}

static int lock_file(sqlite3_file *file, int level)
{
    struct handle *handle = handle_of(file);
    struct shared *shared = handle->shared;
    bool has_other_writer = shared->writer != NULL && shared->writer != handle;

    if (level <= handle->lock)
        return SQLITE_OK;
    if (has_other_writer &&
        (level > SQLITE_LOCK_SHARED || shared->writer->lock == SQLITE_LOCK_EXCLUSIVE))
        return SQLITE_BUSY;
    if (level == SQLITE_LOCK_EXCLUSIVE && shared->readers > 1)
        return SQLITE_BUSY;

    if (level == SQLITE_LOCK_SHARED)
        shared->readers++;
    else
        shared->writer = handle;
    handle->lock = level;
    return SQLITE_OK;
}

static int unlock_file(sqlite3_file *file, int level)
{
    struct handle *handle = handle_of(file);

    if (level >= handle->lock)
        return SQLITE_OK;
    if (handle->shared->writer == handle)
        handle->shared->writer = NULL;
    if (level == SQLITE_LOCK_NONE)
        handle->shared->readers--;
    handle->lock = level;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file)
{
    return unlock_file(file, SQLITE_LOCK_NONE);
}

static int check_reserved(sqlite3_file *file, int *is_reserved)
{
    *is_reserved = handle_of(file)->shared->writer != NULL;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *file)
{
    (void)file;
    return SECTOR_SIZE;
}

static int device_characteristics(sqlite3_file *file)
{
    (void)file;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

/* The log's index is a file too, so it cannot grow on a full disk. */
static int map_region(sqlite3_file *file, int number, int size, int may_grow,
                      void volatile **region)
{
    struct handle *handle = handle_of(file);
    GPtrArray *regions = handle->shared->regions;

    handle->shared->mapped_count += handle->is_mapped ? 0 : 1;
    handle->is_mapped = true;
    *region = NULL;
    while (may_grow && (int)regions->len <= number) {
        if (disk_faults.is_full && fiber_is_of_server())
            return SQLITE_IOERR_SHMSIZE;
        g_ptr_array_add(regions, g_malloc0((size_t)size));
    }
    if (number < (int)regions->len)
        *region = regions->pdata[number];
    return SQLITE_OK;
}

static void unlock_regions(struct handle *handle, int first, int count)
{
    int *locks = handle->shared->region_locks;

    for (int i = first; i < first + count; i++) {
        if ((handle->region_locks_held & 1U << i) != 0)
            locks[i] = locks[i] < 0 ? 0 : locks[i] - 1;
        handle->region_locks_held &= ~(1U << i);
    }
}

static int lock_regions(sqlite3_file *file, int first, int count, int flags)
{
    struct handle *handle = handle_of(file);
    int *locks = handle->shared->region_locks;
    bool is_exclusive = (flags & SQLITE_SHM_EXCLUSIVE) != 0;

    unlock_regions(handle, first, count);
    if ((flags & SQLITE_SHM_UNLOCK) != 0)
        return SQLITE_OK;

    for (int i = first; i < first + count; i++) {
        if (locks[i] < 0 || (is_exclusive && locks[i] > 0))
            return SQLITE_BUSY;
    }
    for (int i = first; i < first + count; i++) {
        locks[i] = is_exclusive ? -1 : locks[i] + 1;
        handle->region_locks_held |= 1U << i;
    }
    return SQLITE_OK;
}

static void order_memory(sqlite3_file *file)
{
    (void)file;
}

static int unmap_regions(sqlite3_file *file, int deletes)
{
    struct handle *handle = handle_of(file);

    (void)deletes;
    unlock_regions(handle, 0, SQLITE_SHM_NLOCK);
    if (handle->is_mapped && --handle->shared->mapped_count == 0)
        g_ptr_array_set_size(handle->shared->regions, 0);
    handle->is_mapped = false;
    return SQLITE_OK;
}

static const sqlite3_io_methods methods = {
    .iVersion = 2,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = sync_file,
    .xFileSize = measure_file,
    .xLock = lock_file,
    .xUnlock = unlock_file,
    .xCheckReservedLock = check_reserved,
    .xFileControl = control_file,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = device_characteristics,
    .xShmMap = map_region,
    .xShmLock = lock_regions,
    .xShmBarrier = order_memory,
    .xShmUnmap = unmap_regions,
};

static struct shared *shared_of(struct disk_file *file)
{
    LIST_EACH (struct shared, shared, &all_shared) {
        if (shared->file == file)
            return shared;
    }

    struct shared *shared = NEW(shared);

    shared->file = file;
    shared->regions = g_ptr_array_new_with_free_func(g_free);
    list_append(&all_shared, shared);
    return shared;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted_flags)
{
    (void)vfs;
    REQUIRE(name != NULL); /* temporary files are in memory */

    struct disk_file *found = disk_find(name);

    file->pMethods = NULL;
    if (!found->exists && (flags & SQLITE_OPEN_CREATE) == 0)
        return SQLITE_CANTOPEN;

    found->exists = true;
    *handle_of(file) = (struct handle){ .base.pMethods = &methods, .shared = shared_of(found) };
    if (granted_flags != NULL)
        *granted_flags = flags;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *name, int syncs_folder)
{
    (void)vfs;
    (void)syncs_folder;
    disk_delete(disk_find(name));
    return SQLITE_OK;
}

static int check_access(sqlite3_vfs *vfs, const char *name, int flags, int *is_allowed)
{
    const struct disk_file *file = disk_find(name);

    (void)vfs;
    *is_allowed = file->exists && (flags != SQLITE_ACCESS_EXISTS || file->cached->len > 0);
    return SQLITE_OK;
}

static int full_path(sqlite3_vfs *vfs, const char *name, int size, char *path)
{
    (void)vfs;
    g_strlcpy(path, text_is(name, STORE_PATH) ? STORE_FILE : name, (size_t)size);
    return SQLITE_OK;
}

static int fill_randomly(sqlite3_vfs *vfs, int size, char *bytes)
{
    (void)vfs;
    random_fill(bytes, (size_t)size);
    return size;
}

static int sleep_for(sqlite3_vfs *vfs, int us)
{
    (void)vfs;
    sim_sleep_us(us);
    return us;
}

static int read_julian_day(sqlite3_vfs *vfs, double *day)
{
    (void)vfs;
    *day = JULIAN_DAY_OF_1970 + (double)machine_date_ms() / DAY_MS;
    return SQLITE_OK;
}

void disk_mount(void)
{
    static sqlite3_vfs vfs = {
        .iVersion = 1,
        .szOsFile = sizeof(struct handle),
        .mxPathname = MAX_PATH_SIZE,
        .zName = "simulated",
        .xOpen = open_file,
        .xDelete = delete_file,
        .xAccess = check_access,
        .xFullPathname = full_path,
        .xRandomness = fill_randomly,
        .xSleep = sleep_for,
        .xCurrentTime = read_julian_day,
    };

    /* A fiber that dies must leave no mutex locked. */
    REQUIRE(sqlite3_config(SQLITE_CONFIG_SINGLETHREAD) == SQLITE_OK);
    REQUIRE(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) == SQLITE_OK);
    REQUIRE(sqlite3_vfs_register(&vfs, true) == SQLITE_OK);
    all_shared = list_in(run_arena());
    disk_find(STORE_FILE)->exists = true;
}

void disk_forget_process(void)
{
    LIST_EACH (struct shared, shared, &all_shared) {
        g_ptr_array_set_size(shared->regions, 0);
        *shared = (struct shared){ .file = shared->file, .regions = shared->regions };
    }
}
