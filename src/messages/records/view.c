#include "messages/records/view.h"

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/uuid.h"
#include "core/api/precondition.h"
#include "core/jobs/rules/history.h"
#include "messages/channels/recipient.h"
#include "messages/records/extras.h"
#include "messages/records/fallbacks.h"

static void put_content(struct buf *out, const struct message *message, bool is_masked)
{
    const struct job *job = message->job;
    bool has_payload = channel_of(message)->has_payload;
    struct extras extras = extras_parse(out->arena, message->extras);

    json_put_text(out, "template", message->template_name);
    json_put_raw(out, "params", slice_of(is_masked ? NULL : message->params));
    json_put_text(out, "subject", is_masked ? NULL : message->subject);
    json_put_text(out, "text", is_masked ? NULL : message->body);
    json_put_int(out, "html_size", has_payload ? 0 : job->payload_size);
    if (has_payload)
        json_put_raw(out, "payload", is_masked || job->payload_size == 0 ? NO_SLICE : job->payload);
    if (channel_of(message)->has_link)
        json_put_text(out, "link", is_masked ? NULL : extras.link);
    if (channel_of(message)->has_attachments)
        extras_put_mail(out, &extras, is_masked);
}

static void put_receipt(struct buf *out, const struct message *message)
{
    if (message->receipt == MESSAGE_ANY_STATE) {
        json_put_raw(out, "receipt", NO_SLICE);
        return;
    }
    json_begin_object(out, "receipt");
    json_put_text(out, "state", message_state_names[message->receipt]);
    json_put_time(out, "at", message->receipt_at);
    json_put_text(out, "error", message->receipt_error);
    json_end_object(out);
}

void message_view_put(struct buf *out, const struct message *message, bool is_masked)
{
    const struct job *job = message->job;

    json_begin_object(out, NULL);
    json_put_id(out, "id", message->id);
    json_put_text(out, "state", message_state_names[message->state]);
    json_put_text(out, "channel", channel_names[message->channel]);
    json_put_text(out, "kind", message_kind_names[message->kind]);
    json_put_text(out, "to", recipient_shown(out->arena, message->recipient, is_masked));
    put_content(out, message, is_masked || message->is_secret);
    json_put_bool(out, "secret", message->is_secret);
    if (message->segments == 0)
        json_put_raw(out, "segments", NO_SLICE);
    else
        json_put_int(out, "segments", message->segments);

    /* The shop chooses these three, so each may hold a phone number. */
    json_put_text(out, "key", mask_if(out->arena, job->idempotency_key, is_masked));
    json_put_text(out, "reference", mask_if(out->arena, message->reference, is_masked));
    json_put_text(out, "topic", mask_if(out->arena, message->topic, is_masked));
    json_put_text(out, "batch", uuid_of_id(out->arena, job->batch_id));
    json_put_text(out, "step", mask_if(out->arena, job->step, is_masked));
    json_put_text(out, "blocked_by", job_is_blocked(job) ? "steps" : NULL);
    json_put_text(out, "on_unknown", (job->flags & JOB_IS_AT_MOST_ONCE) != 0 ? "hold" : "retry");
    fallbacks_put(out, message->fallbacks, is_masked);
    json_put_id(out, "fallback_of", message->fallback_of);
    json_put_id(out, "fell_back_to", message->fell_back_to);
    json_put_raw(out, "retry", slice_of(job->retry));
    json_put_time(out, "created_at", job->created_at);
    json_put_time(out, "run_at", job->run_at);
    json_put_time(out, "expires_at", job->expires_at);
    json_put_time(out, "finished_at", job->finished_at);
    precondition_put_etag(out, job->finished_at);

    json_put_text(out, "provider", job->provider);
    put_receipt(out, message);
    json_put_time(out, "read_at", message->read_at);
    history_put(out, job, is_masked ? MASK_PHONES : MASK_NOTHING);
    json_end_object(out);
}

void message_view_put_in_event(struct buf *out, const struct message *message)
{
    struct message shown = *message;

    shown.extras = extras_without(out->arena, message->extras, NULL);
    shown.fallbacks = NULL;
    message_view_put(out, &shown, false);
}

void message_view_reply(struct txn *txn, struct op *op, void *message)
{
    (void)txn;
    message_view_put(&op->reply, message, caller_is_masked(request_of(op)->caller));
}
