#include "core/api/hooks.h"
#include "messages/delivery/delivery.h"
#include "messages/delivery/unreadable_pushes.h"
#include "messages/replies/replies.h"

/* The operation may run again, and matching a receipt changes it. */
static void copy_receipts(const struct provider_push *push, struct list *all,
                          struct list *unmatched)
{
    LIST_EACH (struct receipt, pushed, &push->receipts) {
        struct receipt *receipt = arena_alloc(all->arena, sizeof *receipt);

        *receipt = *pushed;
        list_append(all, receipt);
        if (receipt->message_id == 0)
            list_append(unmatched, receipt);
    }
}

static void run_pushes(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    const struct messages *messages = AS_FEATURE(messages, first->context);
    struct list receipts = list_in(txn->arena);
    struct list unmatched = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        copy_receipts(INPUT_OF(provider_push, op), &receipts, &unmatched);
        buf_add_text(&op->reply, INPUT_OF(provider_push, op)->answer);
    }
    vendor_ids_match(txn, &unmatched);
    receipts_apply(messages, txn, &receipts);

    LIST_EACH (struct op, op, ops) {
        const struct provider_push *push = INPUT_OF(provider_push, op);
        const struct provider *provider = push->provider;
        size_t unreadable_count = replies_receive(messages, txn, provider, &push->texts);

        if (push->has_unreadable_item || unreadable_count > 0)
            unreadable_push_record(messages->node->alerts, txn, provider->tenant, provider->name);
    }
}

static void read_push(struct request *request, const void *subject)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const struct provider *provider = subject;
    struct provider_push *push = NEW_INPUT(provider_push, request);

    push->provider = provider;
    push->receipts = list_in(request->arena);
    push->texts = list_in(request->arena);
    push->answer = provider->type->receipt_format->reply;
    provider->type->read_push(push, request);
    request->op.weight = push->receipts.count + push->texts.count;
    if (request->op.err.rc == RC_INVALID)
        unreadable_push_refuse(messages->node->alerts, request, provider->tenant, provider->name);
}

void provider_hooks_add(void *self, struct list *hooks)
{
    static const struct op_kind kind = { .run_all = run_pushes };
    struct messages *messages = AS_FEATURE(messages, self);

    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (provider->hook_secret == NULL)
            continue;

        struct hook *hook = arena_alloc(hooks->arena, sizeof *hook);

        *hook = (struct hook){
            .name = provider->name,
            .secret = provider->hook_secret,
            .takes_get = provider->type->receipt_format->encoding == PUSH_QUERY ||
                         provider->type->receipt_format->is_checked_by_get,
            .read = read_push,
            .kind = &kind,
            .context = messages,
            .subject = provider,
        };
        list_append(hooks, hook);
    }
}
