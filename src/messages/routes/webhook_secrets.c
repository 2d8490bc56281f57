/* This route gives out the secret with which one receiver checks its webhooks. */
#include "core/outbound/webhook_signature.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/delivery.h"
#include "messages/routes/routes.h"

static void read_receiver(struct request *request, struct fields *none)
{
    const char *url = route_read_recipient(request);

    (void)none;
    if (url != NULL && !channel_of_recipient(url)->has_receivers)
        request_refuse_param(request, "recipient", "must be the URL of a webhook, percent-encoded");
    request->op.input = (void *)url;
}

static void run_get(struct txn *txn, struct op *op)
{
    const char *url = op->input;
    struct slice key =
        receiver_key(txn->arena, receiver_keys_root(txn), request_of(op)->caller->tenant, url);

    route_log_recipient_action(txn, request_of(op), "reveal", url, NULL, 1);
    json_begin_object(&op->reply, NULL);
    json_put_text(&op->reply, "to", url);
    json_put_text(&op->reply, "secret", webhook_secret_of(txn->arena, key));
    json_end_object(&op->reply);
}

const struct route webhook_secret_routes[] = {
    { "GET", "/v1/recipients/{to}/secret", MAY_MANAGE, .read = read_receiver,
      .kind = OP_WRITE(run_get) },
    { 0 },
};
