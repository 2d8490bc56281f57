#include "world/disk.h"

#include "base/map.h"
#include "base/text/text.h"
#include "world/random.h"
#include "world/scheduler.h"
#include "world/trace.h"

#define SECTOR_SIZE ((size_t)512)

#define QUICKEST_SYNC_US 100
#define SLOWEST_SYNC_US 8000

/* A change is a write, or a truncation to `offset` if it has no bytes. */
struct change {
    size_t offset;
    size_t size;
    char *bytes;
};

struct disk_faults disk_faults;

static struct list files;

struct disk_file *disk_find(const char *name)
{
    files.arena = run_arena();
    LIST_EACH (struct disk_file, file, &files) {
        if (strcmp(file->name, name) == 0)
            return file;
    }

    struct disk_file *file = NEW(disk_file);

    file->name = TEXT("%s", name);
    file->cached = g_byte_array_new();
    file->synced = g_byte_array_new();
    file->unsynced = g_array_new(false, false, sizeof(struct change));
    list_append(&files, file);
    return file;
}

static void resize(GByteArray *contents, size_t size)
{
    size_t old_size = contents->len;

    g_byte_array_set_size(contents, (guint)size);
    if (size > old_size)
        memset(contents->data + old_size, 0, size - old_size);
}

static void apply(GByteArray *contents, struct change change)
{
    if (change.bytes == NULL) {
        resize(contents, change.offset);
        return;
    }
    resize(contents, max_size(contents->len, change.offset + change.size));
    memcpy(contents->data + change.offset, change.bytes, change.size);
}

/* Each sector of the change reaches the disk, or does not, by itself. */
static void apply_torn(GByteArray *contents, struct change change, int64_t kept_percent)
{
    if (change.bytes == NULL && random_percent(kept_percent))
        apply(contents, change);

    for (size_t done = 0, size; done < change.size; done += size) {
        size_t offset = change.offset + done;

        size = min_size(change.size - done, SECTOR_SIZE - offset % SECTOR_SIZE);
        if (random_percent(kept_percent))
            apply(contents, (struct change){ offset, size, change.bytes + done });
    }
}

static void write_back(struct disk_file *file, int64_t kept_percent)
{
    for (guint i = 0; i < file->unsynced->len; i++) {
        struct change change = g_array_index(file->unsynced, struct change, i);

        if (kept_percent == 100)
            apply(file->synced, change);
        else if (kept_percent > 0)
            apply_torn(file->synced, change, kept_percent);
        g_free(change.bytes);
    }
    g_array_set_size(file->unsynced, 0);
}

static int64_t random_kept_percent(void)
{
    static const int64_t percents[] = { 0, 0, 50, 98, 100 };

    return RANDOM_ITEM(percents);
}

static const char *name_of(enum disk_call call)
{
    if ((call & DISK_WRITE) != 0)
        return "write";
    if (call == DISK_READ)
        return "read";
    return call == DISK_SYNC ? "sync" : "delete";
}

static void count_call(const struct disk_file *file, enum disk_call call)
{
    if (!fiber_is_of_server() || (disk_faults.counted & call) == 0 || --disk_faults.countdown > 0)
        return;
    disk_faults.counted = 0;
    trace("is about to %s %s", name_of(call), file->name);
    disk_faults.strike();
}

static bool meets_error(void)
{
    return fiber_is_of_server() && disk_faults.error_percent > 0 &&
           random_percent(disk_faults.error_percent);
}

static void stall(int64_t percent)
{
    if (disk_faults.stall_ms > 0 && fiber_is_of_server() && random_percent(percent))
        sim_sleep_ms(random_between(0, disk_faults.stall_ms));
}

enum disk_result disk_read(struct disk_file *file, char *bytes, size_t size, size_t offset)
{
    count_call(file, DISK_READ);
    stall(5);
    if (meets_error())
        return DISK_HAS_FAILED;

    size_t present = offset < file->cached->len ? min_size(size, file->cached->len - offset) : 0;

    if (present > 0)
        memcpy(bytes, file->cached->data + offset, present);
    memset(bytes + present, 0, size - present);
    return DISK_OK;
}

static void change_file(struct disk_file *file, struct change change)
{
    apply(file->cached, change);
    g_array_append_val(file->unsynced, change);
}

enum disk_result disk_write(struct disk_file *file, struct slice bytes, size_t offset)
{
    enum disk_result result = DISK_OK;

    count_call(file,
               strcmp(file->name, STORE_FILE) == 0 ? DISK_WRITE | DISK_CHECKPOINT : DISK_WRITE);
    if (disk_faults.is_full && fiber_is_of_server() && offset + bytes.size > file->cached->len)
        result = DISK_IS_FULL;
    else if (meets_error())
        result = DISK_HAS_FAILED;

    /* A write that fails may have stored its first part. */
    size_t size = result == DISK_OK ? bytes.size : (size_t)random_below((int64_t)bytes.size);

    if (result == DISK_IS_FULL)
        size = offset < file->cached->len ? file->cached->len - offset : 0;
    if (size > 0)
        change_file(file, (struct change){ offset, size, g_memdup2(bytes.data, size) });
    return result;
}

void disk_truncate(struct disk_file *file, size_t size)
{
    count_call(file, DISK_WRITE);
    change_file(file, (struct change){ .offset = size });
}

/* As on Linux, a failed sync marks the pages as clean. So they can still be read, but no later sync
 * writes them. */
enum disk_result disk_sync(struct disk_file *file)
{
    if (fiber_is_of_server()) {
        sim_sleep_us(random_scale(QUICKEST_SYNC_US, SLOWEST_SYNC_US));
        stall(50);
    }
    count_call(file, DISK_SYNC);
    if (disk_faults.fails_next_sync && fiber_is_of_server() &&
        strcmp(file->name, text_or(disk_faults.failing_file, file->name)) == 0) {
        trace("fails to sync %s", file->name);
        disk_faults.fails_next_sync = false;
        write_back(file, random_kept_percent());
        return DISK_HAS_FAILED;
    }
    write_back(file, 100);
    return DISK_OK;
}

void disk_delete(struct disk_file *file)
{
    count_call(file, DISK_DELETE);
    write_back(file, 0);
    resize(file->cached, 0);
    resize(file->synced, 0);
    file->exists = false;
}

void disk_lose_power(void)
{
    LIST_EACH (struct disk_file, file, &files) {
        write_back(file, random_kept_percent());
        g_byte_array_set_size(file->cached, 0);
        g_byte_array_append(file->cached, file->synced->data, file->synced->len);
    }
}
