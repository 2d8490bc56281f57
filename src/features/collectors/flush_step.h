/* flush_step.h - what a flusher does in the store, in one commit: it reports on the flush that it
 * had, and takes the next one, waiting until one is due. */
#ifndef COLLECTORS_FLUSH_STEP_H
#define COLLECTORS_FLUSH_STEP_H

#include "features/collectors/collectors.h"
#include "features/collectors/sink/flush.h"

struct flush_step {
    const struct collector *collector;
    int64_t holder;

    /* The last flush, if its `id` is not NULL; and why it was not written, or NULL. After a failure
     * the turn takes nothing. */
    struct flush last;
    const char *error;

    /* The answer, in an arena that the caller frees. Its `id` is NULL if there is none. */
    struct flush next;
};

/* Its context is the struct collectors. */
extern const struct op_kind flush_step_kind;

#endif
