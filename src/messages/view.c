#include "messages/view.h"

#include "base/json_write.h"
#include "base/text.h"
#include "jobs/history.h"

void message_view_put(struct buf *out, const struct message *message, bool is_masked)
{
    const struct job *job = message->job;
    const char *to = message->recipient;
    const char *key = job->idempotency_key;
    const char *reference = message->reference;

    if (is_masked) {
        key = text_mask_phones(out->arena, key);
        reference = text_mask_phones(out->arena, reference);
        to = text_mask_phones(out->arena, to);
    }

    json_begin_object(out, NULL);
    json_put_id(out, "id", message->id);
    json_put_text(out, "state", message_state_names[message->state]);
    json_put_text(out, "channel", channel_names[message->channel]);
    json_put_text(out, "kind", message_kind_names[message->kind]);
    json_put_text(out, "to", to);
    json_put_text(out, "text", is_masked ? NULL : message->body);
    json_put_text(out, "key", key);
    json_put_text(out, "reference", reference);
    json_put_text(out, "on_unknown", (job->flags & JOB_HOLDS_UNKNOWN) != 0 ? "hold" : "retry");
    json_put_raw(out, "retry", slice_of(job->retry));
    json_put_time(out, "created_at", job->created_at);
    json_put_time(out, "run_at", job->run_at);
    json_put_time(out, "expires_at", job->expires_at);
    json_put_time(out, "finished_at", job->finished_at);
    history_put(out, job, is_masked);
    json_end_object(out);
}
