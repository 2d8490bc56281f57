/* batch_watch.h - follows a batch until its round ends, or only a person can move it on. Main
 * thread only. */
#ifndef CLI_COMMON_BATCH_WATCH_H
#define CLI_COMMON_BATCH_WATCH_H

#include "base/error.h"
#include "cli/common/command.h"

/* Shows progress for at most `limit_ms`, which may be UNLIMITED. Gives the batch as last seen. */
MUST_USE enum rc batch_watch(const struct invocation *call, const char *id, int64_t limit_ms,
                             struct slice *batch, struct err *err);

/* Prints its state and counts on one line. */
void batch_print_summary(struct arena *arena, struct slice batch);

/* Whether it has failed, has been cancelled, or waits for a person. */
bool batch_needs_attention(struct arena *arena, struct slice batch);

#endif
