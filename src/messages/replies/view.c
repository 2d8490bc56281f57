#include "base/json/write.h"
#include "core/api/metrics.h"
#include "core/engine/counters.h"
#include "messages/channels/recipient.h"
#include "messages/replies/replies.h"

void reply_view_put(struct buf *out, const struct customer_reply *reply, bool is_masked)
{
    json_begin_object(out, NULL);
    json_put_id(out, "id", reply->id);
    json_put_text(out, "from", recipient_shown(out->arena, reply->sender, is_masked));
    json_put_text(out, "text", is_masked ? NULL : reply->body);
    json_put_time(out, "at", reply->written_at);
    json_put_text(out, "provider", reply->provider);
    json_put_id(out, "message", reply->message_id);
    json_put_bool(out, "opt_out", reply->is_opt_out);
    json_end_object(out);
}

void replies_write_metrics(struct txn *txn, struct buf *out)
{
    static const char *const is_opt_out[] = { "false", "true" };
    struct list providers = counters_list(txn, REPLY_COUNTS, NULL);

    metrics_describe(out, "bida_replies_total", "counter",
                     "Texts that customers have written back.");
    LIST_EACH (struct counts, counts, &providers) {
        for (size_t i = 0; i < COUNT_OF(is_opt_out); i++) {
            metrics_put(out, "bida_replies_total",
                        LABELS("tenant", counts->tenant, "provider", counts->subject, "opt_out",
                               is_opt_out[i]),
                        (double)counts->of[i]);
        }
    }
}
