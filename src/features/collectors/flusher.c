#include <glib.h>

#include "base/os/thread.h"
#include "features/collectors/collectors.h"

#define PRUNE_EVERY_MS (10 * MINUTE_MS)

struct flusher {
    struct collectors *collectors;
    const struct collector *collector;
    pthread_t thread;

    struct foreign *db; /* NULL while it is not connected */
    int64_t used_at_ms;
    int64_t failures;
    int64_t prune_at_ms;
    bool is_sink_unsafe; /* it stays set, as only another unsafe write could test it */
};

static enum rc write_flush(struct flusher *flusher, struct flush *flush, struct err *err)
{
    const struct collector *collector = flusher->collector;
    struct err ignored;

    if (flusher->is_sink_unsafe) {
        return err_set(err, RC_UNAVAILABLE,
                       "a trigger or a procedure writes to a table that has no transactions, such "
                       "as a MyISAM one; convert it to InnoDB, and restart bida");
    }
    if (clock_steady_ms() > flusher->used_at_ms + FOREIGN_IDLE_S * SECOND_MS)
        g_clear_pointer(&flusher->db, foreign_close);
    if (flusher->db == NULL)
        flusher->db = sink_open(collector, err);
    if (flusher->db == NULL ||
        sink_write(flusher->db, collector, flush, flusher->collectors->stopper, err) != RC_OK) {
        g_clear_pointer(&flusher->db, foreign_close);
        return RC_UNAVAILABLE;
    }
    flusher->used_at_ms = clock_steady_ms();
    flusher->is_sink_unsafe = flush->wrote_unsafely;

    if (clock_steady_ms() >= flusher->prune_at_ms) {
        flusher->prune_at_ms = clock_steady_ms() + PRUNE_EVERY_MS;
        if (sink_prune(flusher->db, collector, flush, &ignored) != RC_OK)
            log_line(LOG_WARN, "old rows of bida_flushes cannot be deleted collector=%s",
                     collector->name);
    }
    return RC_OK;
}

/* Returns the next flush, which has an arena even if it has no id. */
static struct flush call_flush_step(const struct flusher *flusher, struct flush_step *step)
{
    struct op op = { .kind = &flush_step_kind,
                     .context = flusher->collectors,
                     OP_INPUT(flush_step, step),
                     .retries_on_failure = true };

    step->next = (struct flush){ .records = list_in(arena_new()) };

    /* If the report is lost, the flush is sent again, and the sink sees that it has it already. */
    if (engine_call(flusher->collectors->jobs->engine, &op) != RC_OK)
        step->next.id = NULL;
    arena_free(step->last.records.arena);
    return step->next;
}

static void *run(void *context)
{
    struct flusher *flusher = context;
    struct stopper *stopper = flusher->collectors->stopper;
    struct flush_step step = { .collector = flusher->collector, .holder = row_lease_new_holder() };
    struct err err;

    do {
        bool has_failed = step.error != NULL;

        step.last = call_flush_step(flusher, &step);
        step.error = NULL;
        stopper->busy_count++;
        if (has_failed)
            stopper_pause(stopper, reconnect_pause_ms(++flusher->failures));
        else if (step.last.id != NULL && write_flush(flusher, &step.last, &err) != RC_OK)
            step.error = err.detail;
        else
            flusher->failures = 0;
        stopper->busy_count--;
    } while (step.last.id != NULL || !stopper->is_set);

    arena_free(step.last.records.arena);
    foreign_close(flusher->db);
    return NULL;
}

void flushers_start(void *self)
{
    struct collectors *collectors = AS_FEATURE(collectors, self);

    if (collectors->jobs->is_paused)
        return;
    LIST_EACH (struct collector, collector, &collectors->all) {
        struct flusher *flusher = arena_zalloc(collectors->flushers.arena, sizeof *flusher);

        flusher->collectors = collectors;
        flusher->collector = collector;
        flusher->thread = thread_start("bida-flusher", run, flusher);
        list_append(&collectors->flushers, flusher);
    }
}

void flushers_stop(void *self)
{
    const struct collectors *collectors = AS_FEATURE(collectors, self);

    LIST_EACH (struct flusher, flusher, &collectors->flushers)
        pthread_join(flusher->thread, NULL);
}
