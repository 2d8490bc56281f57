#include "base/os/log.h"
#include "core/api/hooks.h"
#include "features/tracking/routes/routes.h"
#include "features/tracking/updates/updates.h"

static void read_push(struct request *request, const void *subject)
{
    const struct feed *feed = subject;
    struct event_batch *batch = NEW_INPUT(event_batch, request);
    struct push push = { feed, request, batch };

    event_batch_init(batch, request->arena, feed->tenant, feed->format->name);
    batch->feed_name = feed->name;
    batch->via = feed->format->is_aggregator ? feed->name : NULL;
    batch->ack_body = feed->format->ack_body;

    if (feed->format->read(&push) == RC_OK && batch->reports.count == 0 && batch->fault != NULL)
        err_set(&request->op.err, RC_INVALID, "%s", batch->fault);

    /* Only the sender sees the refusal, and it will not tell the shop. */
    if (request->op.err.rc != RC_OK) {
        log_line(LOG_WARN, "push refused name=%s cause=%s", feed->name,
                 log_quote(request->arena, request->op.err.detail));
    }
}

void pushes_add_hooks(void *self, struct list *hooks)
{
    struct tracking *tracking = AS_FEATURE(tracking, self);

    LIST_EACH (struct feed, feed, &tracking->settings->feeds) {
        struct hook *hook = arena_alloc(hooks->arena, sizeof *hook);

        *hook = (struct hook){
            .name = feed->name,
            .secret = feed->secret,
            .read = read_push,
            .kind = &ingest_kind,
            .context = tracking,
            .subject = feed,
        };
        list_append(hooks, hook);
    }
}
