/* Telling a campaign, before it sends, who has opted out and who has had its message. */
#include "api/keys.h"
#include "base/json_write.h"
#include "messages/recipient_field.h"
#include "messages/routes.h"
#include "messages/store.h"
#include "messages/suppressions.h"

#define MOST_KEYS 20 /* for one recipient */

struct checked {
    struct message message;
    const char *key_prefix; /* may be NULL */
};

static void read_item(void *context, struct request *request, struct fields *item,
                      struct slice json)
{
    const struct messages *messages = request->op.context;
    struct checked *checked = arena_zalloc(request->arena, sizeof *checked);
    struct message *message = &checked->message;

    (void)json;
    message->tenant = request->caller->tenant;
    message->channel = fields_choice(item, "channel", channel_names, CHANNEL_COUNT, CHANNEL_SMS);
    message->kind = fields_choice(item, "kind", message_kind_names, KIND_COUNT, KIND_NOTICE);
    message->recipient = message_read_recipient(messages->settings, item, message->channel);
    checked->key_prefix = fields_text(item, "key_prefix", KEY_MAX_SIZE);
    fields_require(item, "to");
    list_append(context, checked);
}

static void read_check(struct request *request, struct fields *body)
{
    struct list *all = request_new_input(request, sizeof *all);

    *all = list_in(request->arena);
    request_inner_items(request, body, "messages", read_item, all);
    fields_require(body, "messages");
}

static void put_earlier(struct txn *txn, struct buf *out, const struct checked *checked)
{
    const char *tenant = checked->message.tenant;
    size_t scope_size = strlen(keys_full_name(txn->arena, tenant, MESSAGE_KEY_SCOPE, ""));
    struct list keys = keys_starting_with(
        txn, keys_full_name(txn->arena, tenant, MESSAGE_KEY_SCOPE, checked->key_prefix), "",
        MOST_KEYS);

    LIST_EACH (struct key_row, key, &keys) {
        const struct message *message =
            list_first(message_store_fetch(txn, DB_ARGS(db_int(key->record_id))));

        json_begin_object(out, NULL);
        json_put_text(out, "key", key->name + scope_size);
        json_put_text(out, "state",
                      message != NULL ? message_state_names[message->state] : key->last_state);
        json_end_object(out);
    }
}

static void run_check(struct txn *txn, struct op *op)
{
    const struct list *all = op->input;
    struct list addressed = list_in(txn->arena);
    struct buf *out = &op->reply;

    LIST_EACH (struct checked, checked, all)
        list_append(&addressed, &checked->message);

    struct map suppressions = suppressions_load(txn, &addressed);

    page_begin(out);
    LIST_EACH (struct checked, checked, all) {
        json_begin_object(out, NULL);
        json_put_bool(out, "suppressed",
                      suppressions_bar(&suppressions, &checked->message) != NULL);
        json_begin_array(out, "earlier");
        if (checked->key_prefix != NULL)
            put_earlier(txn, out, checked);
        json_end_array(out);
        json_end_object(out);
    }
    page_end(out, NULL);
}

static const struct op_kind check_kind = { .run = run_check, .reads_only = true };

static const struct route routes[] = {
    { "POST", "/v1/messages/check", ROLE_APP, .read = read_check, .kind = &check_kind,
      .urgency = URGENCY_BULK },
};

const struct routes message_check_routes = { routes, COUNT_OF(routes) };
