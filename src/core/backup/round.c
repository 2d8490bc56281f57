#include "base/clock.h"
#include "core/backup/backup.h"
#include "core/backup/segment.h"

/* While more than a whole segment is unsent, it goes in parts of this size. */
#define PART_BYTES (16 * MIB)

/* Fetching a segment takes a restore about as long as this many bytes do. */
#define SEGMENT_WEIGHT (256 * KIB)

/* A new generation starts each day, and also once a restore would take three times as long as it
 * has to, unless it is quick anyway. */
#define GENERATION_LIFE_MS DAY_MS
#define MOST_WEIGHT_PER_STORE_BYTE 3
#define LIGHT_WEIGHT ((int64_t)(1024 * MIB))

/* A folder leaves as much free as the store takes, and at least this much. */
#define MIN_RESERVED_BYTES ((int64_t)(1024 * MIB))

struct upload {
    struct generation *generation;
    struct bitmap pages;
    struct slice segment; /* absent if there is nothing to write */
    bool is_point;
};

void generation_end(struct generation *generation)
{
    bitmap_fini(&generation->unsent);
    *generation = (struct generation){ 0 };
}

static void run_open_view(struct txn *txn, struct op *op)
{
    struct backup *backup = AS_FEATURE(backup, op->context);
    struct page_tracker *tracker = &backup->tracker;
    struct err ignored;

    if (db_failed(txn->db) || page_view_close(&backup->view, &ignored) != RC_OK)
        return;

    page_view_open(&backup->view, tracker);
    backup->view_date_ms = max_i64(txn->date_ms, backup->view_date_ms + 1);
    if (tracker->has_lost_track) {
        generation_end(&backup->current);
        generation_end(&backup->next);
    }
    if (generation_exists(&backup->current))
        bitmap_add_all(&backup->current.unsent, &tracker->changed);
    if (generation_exists(&backup->next))
        bitmap_add_all(&backup->next.unsent, &tracker->changed);
    bitmap_fini(&tracker->changed);
    tracker->has_lost_track = false;
}

/* The view is good even if other operations then fail the transaction, as on a full disk. */
static enum rc open_view(struct backup *backup, struct err *err)
{
    struct op op = { .kind = OP_WRITE(run_open_view), .context = backup, .urgency = URGENCY_VITAL };

    if (engine_call(backup->node->engine, &op) == RC_OK && backup->view.frame_pages == NULL)
        err_set(&op.err, RC_UNAVAILABLE, "the store cannot be read");
    if (backup->view.frame_pages != NULL)
        return RC_OK;
    *err = op.err;
    return err->rc;
}

static int64_t store_bytes(const struct backup *backup)
{
    return (int64_t)(backup->view.page_count * backup->view.page_size);
}

static bool needs_new_generation(const struct backup *backup)
{
    const struct generation *current = &backup->current;

    if (generation_exists(&backup->next))
        return false;
    if (!generation_exists(current))
        return true;

    /* The next round would come too late for a daily backup to be daily. */
    int64_t age_ms = backup->view_date_ms - current->name.started_at + backup->every_ms / 2;

    return !backup->stopper.is_set &&
           (age_ms >= min_i64(GENERATION_LIFE_MS, backup->keep_ms) ||
            current->weight > LIGHT_WEIGHT + MOST_WEIGHT_PER_STORE_BYTE * store_bytes(backup));
}

static void start_generation(struct backup *backup)
{
    struct generation *next = &backup->next;

    next->name.started_at = backup->view_date_ms;
    next->name.timeline = backup->node->restore.lost_until;
    memcpy(next->name.store_id, backup->store_id, sizeof backup->store_id);
    for (size_t number = backup->view.page_count; number > 0; number--)
        bitmap_add(&next->unsent, number);
}

/* Parts go round the store, so that pages which keep changing do not hold up the others. */
static void choose_part(struct upload *upload, size_t page_count)
{
    struct generation *generation = upload->generation;

    while (page_count > 0) {
        size_t number = bitmap_next(&generation->unsent, generation->next_page);

        if (number == BITMAP_END) {
            generation->next_page = 0;
            continue;
        }
        bitmap_add(&upload->pages, number);
        generation->next_page = number + 1;
        page_count--;
    }
}

static struct upload prepare(struct page_view *view, struct arena *arena,
                             struct generation *generation)
{
    struct upload upload = { .generation = generation, .is_point = true };

    /* The store may have shrunk. */
    for (size_t number;
         (number = bitmap_next(&generation->unsent, view->page_count + 1)) != BITMAP_END;)
        bitmap_remove(&generation->unsent, number);

    size_t unsent_bytes = bitmap_count(&generation->unsent) * view->page_size;

    if (unsent_bytes == 0)
        return upload;

    upload.is_point = unsent_bytes <= SEGMENT_MAX_PAGE_BYTES;
    if (upload.is_point)
        bitmap_add_all(&upload.pages, &generation->unsent);
    else
        choose_part(&upload, PART_BYTES / view->page_size);
    upload.segment = segment_pack(arena, view, &upload.pages);
    return upload;
}

static enum rc write_segment(struct backup *backup, struct arena *arena,
                             const struct upload *upload, struct err *err)
{
    struct generation *generation = upload->generation;
    struct segment_name name = { generation->segment_count + 1, backup->view_date_ms,
                                 upload->is_point };

    if (upload->segment.data == NULL)
        return RC_OK;

    /* A folder that goes missing later must fail the write, so that the loss is noticed. */
    if (name.number == 1 &&
        target_make_folder(&backup->target, catalog_folder(arena, &generation->name), err) != RC_OK)
        return err->rc;
    if (target_put(&backup->target, catalog_path(arena, &generation->name, &name), upload->segment,
                   err) != RC_OK)
        return err->rc;

    for (size_t number = 0; (number = bitmap_next(&upload->pages, number + 1)) != BITMAP_END;)
        bitmap_remove(&generation->unsent, number);
    generation->segment_count++;
    generation->weight +=
        (int64_t)(SEGMENT_WEIGHT + bitmap_count(&upload->pages) * backup->view.page_size);
    backup->bytes_written += (int64_t)upload->segment.size;
    return RC_OK;
}

static void note_point(struct backup *backup, int64_t opened_at_ms)
{
    backup->whole_at_ms = opened_at_ms;
    backup->has_been_whole = true;
}

static void replace_current(struct backup *backup, struct arena *arena)
{
    generation_end(&backup->current);
    backup->current = backup->next;
    backup->next = (struct generation){ 0 };
    backup->prune_at_ms = 0;
    log_line(LOG_INFO, "the backup has a whole copy of the store generation=%s",
             catalog_folder(arena, &backup->current.name));
}

static enum rc write_all(struct backup *backup, struct arena *arena, const struct upload *current,
                         const struct upload *next, int64_t opened_at_ms, struct err *err)
{
    if (write_segment(backup, arena, current, err) != RC_OK)
        return err->rc;
    if (generation_exists(&backup->current) && current->is_point)
        note_point(backup, opened_at_ms);

    if (write_segment(backup, arena, next, err) != RC_OK)
        return err->rc;
    if (generation_exists(&backup->next) && next->is_point) {
        replace_current(backup, arena);
        note_point(backup, opened_at_ms);
    }
    return RC_OK;
}

enum rc round_run(struct backup *backup, bool *is_behind, struct err *err)
{
    int64_t opened_at_ms = clock_steady_ms();

    if (open_view(backup, err) != RC_OK)
        return err->rc;
    if (needs_new_generation(backup))
        start_generation(backup);
    backup->target.reserved_bytes = max_i64(MIN_RESERVED_BYTES, store_bytes(backup));

    /* The view is closed before anything is written, so a slow target never holds the log. */
    struct arena *arena = arena_new();
    struct upload current = prepare(&backup->view, arena, &backup->current);
    struct upload next = prepare(&backup->view, arena, &backup->next);
    enum rc rc = page_view_close(&backup->view, err);

    if (rc == RC_OK)
        rc = write_all(backup, arena, &current, &next, opened_at_ms, err);
    *is_behind = !current.is_point || !next.is_point;
    bitmap_fini(&current.pages);
    bitmap_fini(&next.pages);
    arena_free(arena);
    return rc;
}
