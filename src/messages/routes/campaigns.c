/* These routes serve campaigns. One tells who has opted out and who has had the message already.
 * The other withdraws the messages that a campaign is about to replace. */
#include "base/text/text.h"
#include "core/api/keys.h"
#include "core/jobs/store/job_store.h"
#include "messages/intake/recipient_field.h"
#include "messages/policy/suppressions.h"
#include "messages/routes/routes.h"

#define MAX_WITHDRAWN 1000

struct check_item {
    struct message message; /* It is first, so that suppressions_load can take the list. */
    const char *key_prefix; /* It may be NULL. */
    int64_t fingerprint;    /* Earlier messages are compared with it. */
};

static void read_item(void *context, struct request *request, struct fields *item,
                      struct slice json)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct check_item *check = arena_zalloc(request->arena, sizeof *check);
    struct message *message = &check->message;

    (void)json;
    message->tenant = request->caller->tenant;
    message->channel = channel_read(item, DEFAULT_CHANNEL);
    message->kind = fields_choice(item, "kind", message_kind_names, KIND_COUNT, KIND_NOTICE);
    message->recipient = message_read_recipient(messages->settings, item, message->channel);
    check->key_prefix = fields_text(item, "key_prefix", KEY_MAX_SIZE);
    check->fingerprint = keys_fingerprint(request->arena, fields_raw(item, "body", SIZE_MAX));
    fields_require(item, "to");
    list_append(context, check);
}

static void read_check(struct request *request, struct fields *body)
{
    struct list *all = NEW_INPUT(list, request);

    *all = list_in(request->arena);
    request_inner_items(request, body, "messages", read_item, all);
    fields_require(body, "messages");
}

static void put_earlier(struct txn *txn, struct buf *out, const struct check_item *check)
{
    const char *tenant = check->message.tenant;
    size_t scope_size = strlen(keys_full_name(txn->arena, tenant, MESSAGE_KEY_SCOPE, ""));
    struct list keys = keys_starting_with(
        txn, keys_full_name(txn->arena, tenant, MESSAGE_KEY_SCOPE, check->key_prefix), "",
        MESSAGE_CHECK_MAX_EARLIER);

    LIST_EACH (struct key_row, key, &keys) {
        const struct message *message =
            list_first(message_store_fetch(txn, DB_ARGS(db_int(key->record_id))));
        const struct job *job = job_store_find(txn, tenant, key->record_id, DB_NO_LOCK);

        json_begin_object(out, NULL);
        json_put_id(out, "id", key->record_id);
        json_put_text(out, "key", key->name + scope_size);
        json_put_text(out, "state",
                      message != NULL ? message_state_names[message->state] : key->last_state);
        json_put_bool(out, "skipped", job != NULL && (job->flags & JOB_IS_SKIPPED) != 0);
        json_put_bool(out, "same_body", key->fingerprint == check->fingerprint);
        json_end_object(out);
    }
}

static void run_check(struct txn *txn, struct op *op)
{
    const struct list *all = INPUT_OF(list, op);
    struct map suppressions = suppressions_load(txn, all);
    struct buf *out = &op->reply;

    page_begin(out);
    LIST_EACH (struct check_item, check, all) {
        json_begin_object(out, NULL);
        json_put_bool(out, "suppressed",
                      suppressions_check(&suppressions, &check->message) != NULL);
        json_begin_array(out, "earlier");
        if (check->key_prefix != NULL)
            put_earlier(txn, out, check);
        json_end_array(out);
        json_end_object(out);
    }
    page_end(out, NULL);
}

static void read_withdrawal(struct request *request, struct fields *body)
{
    struct db_args *ids = NEW_INPUT(db_args, request);
    struct list typed = fields_texts(body, "ids", MAX_WITHDRAWN);

    *ids = db_args_in(request->arena, typed.count);
    LIST_EACH (const char, id, &typed)
        db_args_add(ids, db_int(request_parse_id(id)));
    db_ids_make_distinct(ids);
    fields_require(body, "ids");
    request->op.weight = 1 + typed.count;
}

static void run_withdrawal(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct request *request = request_of(op);
    const struct db_args *ids = INPUT_OF(db_args, op);
    struct list found = message_store_read(txn, *ids, DB_LOCK);
    struct list changed = list_in(txn->arena);
    struct action action = action_by(txn, request, "withdraw", NULL);

    LIST_EACH (struct message, message, &found) {
        enum message_state state = message_state_of(message->job);

        if (!text_is(message->tenant, request->caller->tenant))
            continue;
        if (state != MESSAGE_FAILED && state != MESSAGE_CANCELLED && state != MESSAGE_EXPIRED) {
            err_set(&op->err, RC_CONFLICT, "the message %" PRId64 " is %s", message->id,
                    message_state_names[state]);
            return;
        }
        if (job_withdraw(message->job, moment_of(txn), request->caller->name, "it is replaced"))
            list_append(&changed, message->job);
    }
    jobs_save(messages->jobs, txn, &changed);

    action.subject = "messages";
    action.affected = (int64_t)changed.count;
    if (changed.count > 0)
        actions_record(txn, action);
    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "count", action.affected);
    json_end_object(&op->reply);
}

const struct route message_check_routes[] = {
    { "POST", "/v1/messages/check", MAY_SEND, .read = read_check, .kind = OP_READ(run_check),
      .urgency = URGENCY_BULK },
    { "POST", "/v1/messages/withdraw", MAY_CANCEL, .read = read_withdrawal,
      .kind = OP_WRITE(run_withdrawal), .urgency = URGENCY_BULK, .allows_sources = true },
    { 0 },
};
