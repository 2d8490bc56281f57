#include <stdio.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "cli/common/output.h"

#define POLL_MS 500

static int64_t count_stuck(struct arena *arena, struct slice batch)
{
    return json_find_int(arena, batch, "/held") + json_find_int(arena, batch, "/unknown");
}

/* Returns whether the batch will stay as it is until a person acts. */
static bool has_stopped(struct arena *arena, struct slice batch)
{
    bool may_grow = text_is(json_find_text(arena, batch, "/state"), "open");

    return json_find_text(arena, batch, "/finished_at") != NULL ||
           (!may_grow && count_stuck(arena, batch) > 0 &&
            count_stuck(arena, batch) == json_find_int(arena, batch, "/counts/pending"));
}

static void draw(struct arena *arena, struct slice batch)
{
    int64_t stuck = count_stuck(arena, batch);
    int64_t total = json_find_int(arena, batch, "/counts/total");
    int64_t failed = json_find_int(arena, batch, "/counts/failed");

    progress_draw(total - json_find_int(arena, batch, "/counts/pending"), total,
                  arena_printf(arena, "ended, %" PRId64 " failed, %" PRId64 " need manual action",
                               failed, stuck));
}

enum rc batch_watch(const struct invocation *call, const char *id, int64_t limit_ms,
                    struct slice *batch, struct err *err)
{
    const char *path =
        arena_printf(call->arena, "/v1/batches/%s", outbound_escape(call->arena, id));
    int64_t deadline = clock_steady_ms() + limit_ms;
    struct invocation poll = *call;
    enum rc rc;

    for (;;) {
        poll.arena = arena_new(); /* a watch can go on for days */
        rc = client_call(&poll, path, NO_SLICE, batch, err);
        if (rc != RC_OK || has_stopped(poll.arena, *batch) || clock_steady_ms() >= deadline)
            break;
        draw(poll.arena, *batch);
        arena_free(poll.arena);
        clock_sleep_ms(POLL_MS);
    }

    progress_clear();
    *batch = rc == RC_OK ? arena_copy(call->arena, *batch) : NO_SLICE;
    if (rc != RC_OK)
        err->code = arena_strdup(call->arena, err->code);
    arena_free(poll.arena);
    return rc;
}

void batch_print_summary(const struct invocation *call, struct slice batch)
{
    struct arena *arena = call->arena;
    const char *id = json_find_text(arena, batch, "/id");
    int64_t failed = json_find_int(arena, batch, "/counts/failed");
    int64_t stuck = count_stuck(arena, batch);

    printf("batch %s %s: %" PRId64 " succeeded, %" PRId64 " failed, %" PRId64 " skipped, %" PRId64
           " pending\n",
           id, json_find_text(arena, batch, "/state"),
           json_find_int(arena, batch, "/counts/succeeded"), failed,
           json_find_int(arena, batch, "/counts/skipped"),
           json_find_int(arena, batch, "/counts/pending"));
    if (stuck > 0)
        printf("held or unknown, and in need of manual action: %" PRId64 "\n", stuck);
    if (failed + stuck > 0)
        printf("to see why: bida batch failures %s\n", id);
}

bool batch_needs_attention(struct arena *arena, struct slice batch)
{
    const char *state = json_find_text(arena, batch, "/state");

    return text_is(state, "failed") || text_is(state, "cancelled") || count_stuck(arena, batch) > 0;
}
