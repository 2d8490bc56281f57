/* disk.h - files in memory, with a page cache that a power cut drops or tears. */
#ifndef SIM_WORLD_DISK_H
#define SIM_WORLD_DISK_H

#include <glib.h>

#include "base/base.h"

/* The store's URL names a real file, because the server locks it. Its bytes are kept here. */
#define STORE_PATH "/dev/null"
#define STORE_FILE "bida.db"

struct disk_file {
    const char *name;
    bool exists;
    GByteArray *cached; /* what a read sees */
    GByteArray *synced; /* what a power cut leaves */
    GArray *unsynced;   /* of struct change */
};

enum disk_call {
    DISK_READ = 1 << 0,
    DISK_WRITE = 1 << 1,
    DISK_SYNC = 1 << 2,
    DISK_DELETE = 1 << 3,
    DISK_CHECKPOINT = 1 << 4, /* a write to the store's main file */
    DISK_ANY = (1 << 5) - 1,
};

/* These are in force until they are cleared. */
struct disk_faults {
    bool is_full;
    int64_t error_percent; /* of reads and writes */
    bool fails_next_sync;
    const char *failing_file; /* if not NULL, only a sync of this file fails */
    int64_t stall_ms;         /* the longest that a sync, or now and then a read, is delayed */

    /* `strike` is called just before the call of these kinds that counts this down to 0. */
    int64_t countdown;
    enum disk_call counted;
    void (*strike)(void);
};

extern struct disk_faults disk_faults;

/* Returns the file of this name, whether it exists or not. */
struct disk_file *disk_find(const char *name);

enum disk_result {
    DISK_OK,
    DISK_IS_FULL,
    DISK_HAS_FAILED,
};

/* A read fills what is past the end with zeros. Only the server's calls take time or meet faults.
 */
enum disk_result disk_read(struct disk_file *file, char *bytes, size_t size, size_t offset);
enum disk_result disk_write(struct disk_file *file, struct slice bytes, size_t offset);
enum disk_result disk_sync(struct disk_file *file);
void disk_truncate(struct disk_file *file, size_t size);
void disk_delete(struct disk_file *file);

void disk_lose_power(void);

/* These two are in vfs.c. The first makes this disk SQLite's default. The second drops the locks
 * and the shared memory of a process that has died. */
void disk_mount(void);
void disk_forget_process(void);

#endif
