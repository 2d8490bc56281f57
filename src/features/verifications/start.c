/* This route sends a code. The verification, its counters and its message commit together. */
#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/verifications/guards.h"
#include "messages/channels/phone.h"
#include "messages/cost/segments.h"
#include "messages/intake/intake.h"
#include "messages/intake/recipient_field.h"
#include "messages/templates/store.h"

#define KEY_SCOPE "@verifications"

struct start {
    struct list own; /* It is first, for keys_resolve, and holds just the next member. */
    struct creation creation;
    struct message_draft message; /* Its params do not have the code yet. */
    struct requester requester;
    const char *name;
};

/* This is one run of the operations. */
struct starting {
    const struct verifications *verifications;
    struct txn *txn;
    struct map locked;
    struct list changed; /* These are the names of the verifications to store. */
    struct guards guards;
    struct intake intake;
};

static void read_content(struct content *content, struct fields *body)
{
    content->template_name = fields_text(body, "template", TEMPLATE_NAME_MAX_SIZE);
    content->params = params_read(body, "params");

    struct list params = params_list(body->arena, content->params);

    if (params_find(&params, slice_of("code")) != NULL ||
        params_find(&params, slice_of("minutes")) != NULL)
        fields_refuse(body, "params", "must leave \"code\" and \"minutes\" to bida");
    if (params.count > 0 && content->template_name == NULL)
        fields_refuse(body, "params", "can be used only with a \"template\"");
}

static enum channel_id read_channel(struct fields *body)
{
    const char *names[CHANNEL_COUNT];

    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++)
        names[id] = channels[id]->verifies ? channel_names[id] : NULL;
    return fields_choice(body, "channel", names, CHANNEL_COUNT, DEFAULT_CHANNEL);
}

static void read_start(struct request *request, struct fields *body)
{
    const struct verifications *verifications = AS_FEATURE(verifications, request->op.context);
    struct start *start = NEW_INPUT(start, request);
    struct message *message = &start->message.message;

    *message = (struct message){
        .tenant = request->caller->tenant,
        .channel = read_channel(body),
        .kind = KIND_CODE,
        .is_secret = true,
    };
    message->recipient =
        message_read_recipient(verifications->node->messages->settings, body, message->channel);
    start->message.pointer = "";
    start->name = verification_read_name(request, body, message->recipient);
    read_content(&start->message.content, body);

    start->own = list_of(request->arena, &start->creation);
    keys_read(&start->creation, request, body, request->body, KEY_SCOPE);
    start->creation.key_lasts_ms = verifications->rules.ttl_ms;
    if (message->recipient != NULL)
        start->requester = requester_read(verifications, body, message);
    else
        fields_raw(body, "ip", SIZE_MAX); /* so that it is not refused as unknown */
    fields_require(body, "to");
}

static bool reads_chinese(const struct starting *starting, const struct message *message)
{
    if (channel_of(message)->has_phone_numbers)
        return text_starts_with(message->recipient, MAINLAND_PREFIX);
    return text_is(starting->intake.messages->settings->default_country, "86");
}

static void add_code(const struct starting *starting, struct message_draft *draft, const char *code)
{
    struct arena *arena = starting->txn->arena;
    struct content *content = &draft->content;
    int64_t minutes = (draft->draft.ttl_ms + MINUTE_MS - 1) / MINUTE_MS;

    if (content->template_name != NULL) {
        struct list params = list_in(arena);
        struct list given = params_list(arena, content->params);

        params_add(&params, "code", code);
        params_add(&params, "minutes", arena_printf(arena, "%" PRId64, minutes));
        LIST_EACH (struct text_pair, param, &given)
            list_append(&params, param);
        content->params = params_json(arena, &params);
        return;
    }

    bool is_chinese = reads_chinese(starting, &draft->message);

    content->text =
        is_chinese
            ? arena_printf(arena, "您的验证码是%s，%" PRId64 "分钟内有效，请勿告诉他人。", code,
                           minutes)
            : arena_printf(arena,
                           "Your code is %s. It is valid for %" PRId64 " min. Do not share it.",
                           code, minutes);
    if (channel_of(&draft->message)->has_subject)
        content->subject = is_chinese ? "您的验证码" : "Your code";
}

/* A template that only the vendor has cannot be checked. One that does not exist is refused later.
 */
static enum rc check_template(struct starting *starting, const struct message_draft *draft,
                              struct err *err)
{
    struct txn *txn = starting->txn;
    const struct template *template = template_store_find_cached(
        txn, &starting->intake.templates, draft->message.tenant, draft->content.template_name);

    if (template == NULL || (template->body == NULL && template->html == NULL))
        return RC_OK;

    struct list fields = template_fields(txn->arena, template, draft->message.channel);

    LIST_EACH (const char, field, &fields) {
        if (text_is(field, "code"))
            return RC_OK;
    }
    err_set(err, RC_INVALID, "the template %s has no {{code}}", template->name);
    return err_at(err, "/template");
}

static enum rc add_message(struct starting *starting, const struct start *start,
                           const struct verification *verification, struct err *err)
{
    struct txn *txn = starting->txn;
    struct message_draft draft = start->message;
    struct list only = list_of(txn->arena, &draft);

    draft.draft = (struct draft){
        .creation = { .id = start->creation.id, .is_new = true },
        .priority = kind_defaults[KIND_CODE].priority,
        .flags = kind_defaults[KIND_CODE].job_flags,
        .ttl_ms = verification->expires_at - txn->now_ms,
    };
    add_code(starting, &draft, verification->code);
    if (check_template(starting, &draft, err) != RC_OK)
        return err->rc;
    return intake_add(&starting->intake, &only, INTAKE_REFUSE_REQUEST, err);
}

static void answer(struct buf *out, const struct verification *verification, int64_t message_id)
{
    json_begin_object(out, NULL);
    json_put_id(out, "id", verification->id);
    json_put_time(out, "expires_at", verification->expires_at);
    json_put_time(out, "resend_at", verification->resend_at);
    json_put_id(out, "message", message_id);
    json_end_object(out);
}

static void send_code(struct starting *starting, struct op *op, struct verification *stored)
{
    const struct code_rules *rules = &starting->verifications->rules;
    const struct start *start = INPUT_OF(start, op);
    struct txn *txn = starting->txn;
    struct verification next = *stored;
    bool is_resend = verification_is_live(stored, txn->now_ms);

    if (!is_resend)
        verification_renew(&next, rules, code_make(txn->arena, rules->length, crypto_random()),
                           txn->now_ms);
    if (add_message(starting, start, &next, &op->err) != RC_OK)
        return;

    const struct message *message = &start->message.message;

    next.tenant = message->tenant;
    next.country =
        channel_of(message)->has_phone_numbers ? phone_country(txn->arena, message->recipient) : "";
    verification_note_send(&next, rules, start->creation.id, txn->now_ms);
    if (!is_resend)
        code_stats_note_end(txn, stored);
    *stored = next;
    list_append(&starting->changed, start->name);
    guards_count(&starting->guards, &start->requester);
    op->has_created = true;
}

static void start_one(void *context, struct request *request)
{
    struct starting *starting = context;
    struct op *op = &request->op;
    const struct start *start = INPUT_OF(start, op);
    struct verification *verification = map_get(&starting->locked, slice_of(start->name));

    if (!start->creation.is_new && verification->id == 0)
        err_set(&op->err, RC_GONE, "the verification that has this key is over; use a new key");
    else if (start->creation.is_new &&
             guards_check(&starting->guards, &start->requester, verification, &op->err) == RC_OK)
        send_code(starting, op, verification);

    if (op->err.rc == RC_GONE)
        op->err.for_customer = "请重新获取验证码";
    if (op->err.rc == RC_OK)
        answer(&op->reply, verification, start->creation.id);
}

static void run_starts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    const struct verifications *verifications = AS_FEATURE(verifications, first->context);
    struct starting starting = { verifications, txn, .changed = list_in(txn->arena) };
    struct list names = list_in(txn->arena);
    struct list requesters = list_in(txn->arena);
    struct list drafts = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct start *start = INPUT_OF(start, op);

        list_append(&names, start->name);
        list_append(&requesters, &start->requester);
        list_append(&drafts, &start->message);
    }
    starting.locked = verification_store_lock_or_make(txn, &names);
    starting.guards = guards_open(verifications, txn, &requesters);
    starting.intake = intake_open(verifications->node->messages, txn, &drafts);

    keys_resolve_checked(txn, ops, start_one, &starting);

    verification_store_write(txn, &starting.locked, &starting.changed);
    guards_close(&starting.guards);
    intake_close(&starting.intake);
}

static const struct op_kind start_kind = { .run_all = run_starts };

const struct route verification_start_routes[] = {
    { "POST", "/v1/verifications", MAY_SEND, .read = read_start, .kind = &start_kind,
      .urgency = URGENCY_HIGH },
    { 0 },
};
