#include "base/text/text.h"
#include "core/api/hooks.h"
#include "core/jobs/rules/history.h"
#include "messages/delivery/delivery.h"
#include "messages/providers/redact.h"
#include "messages/records/store.h"
#include "messages/templates/params.h"

struct push {
    const struct provider *provider;
    struct list receipts;
};

static bool is_about(struct txn *txn, const struct receipt *receipt, const struct message *message)
{
    const char *name = receipt->provider->name;

    if (message == NULL || !provider_serves(receipt->provider, message->tenant))
        return false;
    if (text_is(message->job->provider, name))
        return true;

    /* An earlier provider's failure to deliver says nothing about a later provider's copy. */
    return receipt->state != MESSAGE_UNDELIVERED &&
           history_has(txn->arena, message->job, "/provider", name);
}

/* Viewers see the error, and it may quote the text. */
static const char *without_content(struct arena *arena, const char *error,
                                   const struct message *message)
{
    struct list params = params_list(arena, message->params);
    struct list private = list_in(arena);

    if (message->body != NULL)
        list_append(&private, message->body);
    LIST_EACH (struct text_pair, param, &params)
        list_append(&private, param->value);
    return error == NULL ? NULL : redact(arena, error, &private);
}

static void apply(struct txn *txn, const struct receipt *receipt, struct message *message)
{
    struct job *job = message->job;

    if (receipt->state != MESSAGE_SENT && receipt_outranks(receipt->state, message->receipt)) {
        message->receipt = receipt->state;
        message->receipt_at = txn->now_ms;
        message->receipt_error = without_content(txn->arena, receipt->error, message);
    }
    if (job->state == JOB_SUCCEEDED)
        return;

    if (job->state != JOB_RUNNING)
        job->provider = receipt->provider->name;
    job_confirm(job, moment_of(txn), receipt->provider->name, "the provider says that it took it");
}

void receipts_apply(const struct messages *messages, struct txn *txn, const struct list *receipts)
{
    struct db_args ids = db_args_in(txn->arena, receipts->count);

    LIST_EACH (struct receipt, receipt, receipts)
        db_args_add(&ids, db_int(receipt->message_id));
    db_ids_make_distinct(&ids);

    struct list found = message_store_read(txn, ids, DB_LOCK);
    struct map by_id = map_by_id(&found);
    struct list confirmed = list_in(txn->arena);
    struct list confirmed_jobs = list_in(txn->arena);
    struct list sent_before = list_in(txn->arena);

    LIST_EACH (struct receipt, receipt, receipts) {
        struct message *message = map_get_id(&by_id, receipt->message_id);

        if (is_about(txn, receipt, message))
            apply(txn, receipt, message);
    }

    LIST_EACH (struct message, message, &found) {
        if (message->job->state != message->job->original->state) {
            list_append(&confirmed, message);
            list_append(&confirmed_jobs, message->job);
        } else if (message->receipt != message->original->receipt) {
            list_append(&sent_before, message);
        }
    }

    /* Saving a job updates its message's state from the stored receipt, so that is stored first. */
    message_store_update(txn, &confirmed);
    jobs_save(messages->jobs, txn, &confirmed_jobs);
    state_sync_messages(messages, txn, &sent_before);
}

static void run_pushes(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct list receipts = list_in(txn->arena);
    struct list unmatched = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct push *push = INPUT_OF(push, op);

        LIST_EACH (struct receipt, pushed, &push->receipts) {
            struct receipt *receipt = arena_alloc(txn->arena, sizeof *receipt);

            *receipt = *pushed;
            list_append(&receipts, receipt);
            if (receipt->message_id == 0)
                list_append(&unmatched, receipt);
        }
        buf_add_text(&op->reply, push->provider->type->receipt_format->reply);
    }
    vendor_ids_match(txn, &unmatched);
    receipts_apply(first->context, txn, &receipts);
}

static void read_push(struct request *request, const void *subject)
{
    struct push *push = NEW_INPUT(push, request);

    push->provider = subject;
    push->receipts = list_in(request->arena);
    push->provider->type->read_receipts(push->provider, request, &push->receipts);
    request->op.weight = push->receipts.count;
}

void receipts_add_hooks(void *self, struct list *hooks)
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
            .read = read_push,
            .kind = &kind,
            .context = messages,
            .subject = provider,
        };
        list_append(hooks, hook);
    }
}
