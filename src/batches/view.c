#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/jobs/rules/history.h"

static void put_counts(struct buf *out, const struct batch *batch)
{
    json_begin_object(out, "counts");
    json_put_int(out, "total", batch_total(batch));
    for (enum member_status status = MEMBER_PENDING; status < MEMBER_STATUS_COUNT; status++)
        json_put_int(out, member_status_names[status], batch->counts.of[status]);
    json_end_object(out);
}

void batch_view_put_unclosed(struct buf *out, const struct batch *batch, bool is_masked)
{
    json_begin_object(out, NULL);
    json_put_text(out, "id", uuid_of_id(out->arena, batch->id));
    json_put_text(out, "name", mask_if(out->arena, batch->name, is_masked));
    json_put_text(out, "state", batch_state_names[batch->state]);
    json_put_int(out, "round", batch->round);
    put_counts(out, batch);
    json_put_int(out, "held", batch->counts.held);
    json_put_int(out, "unknown", batch->counts.unknown);
    json_put_int(out, "suppressed", batch->counts.suppressed);

    json_put_int(out, "steps", batch->step_count);
    json_put_text(out, "queue", batch->queue);
    json_put_bool(out, "allow_failures", batch->allows_failures);
    json_put_bool(out, "paused", batch->is_paused);
    json_put_bool(out, "sealed", batch->is_sealed);
    json_put_text(out, "cancelled_by", batch->cancelled_by);
    json_put_text(out, "key", mask_if(out->arena, batch->idempotency_key, is_masked));
    json_put_time(out, "created_at", batch->created_at);
    json_put_time(out, "finished_at", batch->finished_at);
    history_put_actions(out, batch->actions, is_masked);
}

void batch_view_put(struct buf *out, const struct batch *batch, bool is_masked)
{
    batch_view_put_unclosed(out, batch, is_masked);
    json_end_object(out);
}
