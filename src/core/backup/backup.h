/* backup.h - the continuous backup of a SQLite store. It is private to backup/. The functions are
 * for the uploader's thread, unless a comment says otherwise. catalog.h describes what it writes.
 *
 * The engine only notes which pages change. In each round, the uploader reads those pages as they
 * were at one commit, and writes them to the target. While the target is slow or away, the pages
 * stay noted, and nothing else piles up. */
#ifndef CORE_BACKUP_BACKUP_H
#define CORE_BACKUP_BACKUP_H

#include "core/backup/catalog.h"
#include "core/node/node.h"
#include "db/sqlite/pages.h"

/* This is a generation that is being written. All zeros is none. */
struct generation {
    struct generation_name name;
    int64_t segment_count;
    int64_t weight; /* about how long a restore of it would take, in bytes */
    struct bitmap unsent;
    size_t next_page;     /* where the next part starts */
    int64_t next_checked; /* a segment in the block that the next check lists */
};

struct backup {
    const char *feature_name;
    struct node *node;

    /* These come from the settings. There is no backup if the target has no place. */
    const char *store_path;
    struct target target;
    int64_t every_ms;
    int64_t keep_ms;
    int64_t alert_after_ms;

    /* These are the uploader's own. */
    pthread_t thread;
    bool has_thread;
    struct stopper stopper;
    struct page_tracker tracker; /* the engine's, while that runs */
    struct page_view view;
    char store_id[STORE_ID_SIZE + 1];
    int64_t view_date_ms;      /* of the latest view; it always rises */
    struct generation current; /* it has a point */
    struct generation next;    /* it has none yet, and replaces `current` at its first */
    int64_t check_at_ms;       /* when to look at the target again; 0 after a start or a failure */
    int64_t prune_at_ms;

    /* Any thread may read these. */
    atomic_int_fast64_t whole_at_ms; /* by the steady clock: the target has the store of then */
    atomic_bool has_been_whole;      /* in this run; until then, that time is the start */
    atomic_int_fast64_t bytes_written;
    atomic_int_fast64_t failure_count;
    pthread_mutex_t fault_lock;
    struct err fault; /* of the latest round */

    struct op watcher;
};

static inline bool generation_exists(const struct generation *generation)
{
    return generation->name.started_at != 0;
}

void generation_end(struct generation *generation);

/* uploader.c is the thread. The main thread calls these two. A stop makes one more round. */

void uploader_start(struct backup *backup);
void uploader_stop(struct backup *backup);

/* round.c writes segments. */

/* Writes at most one segment for each generation. `*is_behind` says that more must follow. */
MUST_USE enum rc round_run(struct backup *backup, bool *is_behind, struct err *err);

/* upkeep.c looks after what is in the target already. */

/* Refuses with RC_CONFLICT a target that belongs to another store or server, and ends a generation
 * that has lost files. `is_returning` says that this server has not been writing there until now.
 */
MUST_USE enum rc upkeep_check(struct backup *backup, bool is_returning, struct err *err);

/* Deletes generations that are past `keep`, for a moment. `*has_more` says that some are left. */
MUST_USE enum rc upkeep_prune(struct backup *backup, bool *has_more, struct err *err);

/* position.c lets a generation go on after a clean stop, so that a restart copies nothing again.
 * The position is a file beside the store, which counts only if the store's file is unchanged. */

/* Call it in the transaction that attaches the tracker. */
void position_load(struct backup *backup);

/* The main thread calls it once the store is closed. */
void position_save(struct backup *backup);

#endif
