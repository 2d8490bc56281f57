#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "core/backup/backup.h"

#define MAX_POSITION_SIZE (64 * MIB)

/* The words of the bitmap of unsent pages follow. Only this machine reads it. */
struct position {
    uint64_t fingerprint;
    struct generation_name name;
    int64_t segment_count;
    int64_t weight;
    int64_t view_date_ms;
};

static const char *path_of(struct arena *arena, const struct backup *backup)
{
    return arena_printf(arena, "%s-backup", backup->store_path);
}

/* Any write to the store's main file changes its time. What is only in the log is seen by the
 * tracker. */
static uint64_t fingerprint_of(struct arena *arena, const struct backup *backup)
{
    struct stat file = { 0 };

    stat(backup->store_path, &file);
    return hash_bytes(sizeof(struct position),
                      slice_of(arena_printf(arena, "%ju %jd %jd.%ld %s", (uintmax_t)file.st_ino,
                                            (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                                            file.st_mtim.tv_nsec, backup->target.place)));
}

static void resume(struct backup *backup, struct arena *arena, struct slice saved)
{
    struct position position;

    memcpy(&position, saved.data, sizeof position);
    if (position.fingerprint != fingerprint_of(arena, backup))
        return;

    size_t bitmap_size = saved.size - sizeof position;

    backup->view_date_ms = position.view_date_ms;
    backup->current = (struct generation){
        .name = position.name,
        .segment_count = position.segment_count,
        .weight = position.weight,
        .unsent = { g_memdup2(saved.data + sizeof position, bitmap_size),
                    bitmap_size / sizeof(uint64_t) },
    };
}

void position_load(struct backup *backup)
{
    struct arena *arena = arena_new();
    const char *path = path_of(arena, backup);
    struct slice saved;
    struct err ignored;

    if (file_read_up_to(arena, path, MAX_POSITION_SIZE, &saved, &ignored) == RC_OK &&
        unlink(path) == 0 && saved.size >= sizeof(struct position))
        resume(backup, arena, saved);
    arena_free(arena);
}

void position_save(struct backup *backup)
{
    struct generation *current = &backup->current;

    if (!generation_exists(current) || backup->tracker.has_lost_track)
        return;

    struct buf saved = buf_in(arena_new());
    struct position *position = arena_zalloc(saved.arena, sizeof *position);
    struct err err;

    position->fingerprint = fingerprint_of(saved.arena, backup);
    position->name = current->name;
    position->segment_count = current->segment_count;
    position->weight = current->weight;
    position->view_date_ms = backup->view_date_ms;
    bitmap_add_all(&current->unsent, &backup->tracker.changed);

    buf_add(&saved, (struct slice){ (const char *)position, sizeof *position });
    buf_add(&saved, (struct slice){ (const char *)current->unsent.words,
                                    current->unsent.word_count * sizeof(uint64_t) });
    if (file_write(path_of(saved.arena, backup), buf_slice(&saved), &err) != RC_OK)
        log_line(LOG_WARN, "the next start will copy the whole store again: %s", err.detail);
    arena_free(saved.arena);
}
