/* This route judges a guess. A wrong one is refused, but only once its try is stored as used. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/verifications/verifications.h"
#include "messages/channels/recipient.h"
#include "messages/intake/recipient_field.h"

#define GUESS_MAX_TYPED_SIZE 100

struct code_check {
    const char *name;
    const char *guess;
    const char *key;
};

static void read_check(struct request *request, struct fields *body)
{
    const struct verifications *verifications = AS_FEATURE(verifications, request->op.context);
    struct code_check *check = NEW_INPUT(code_check, request);
    const char *recipient =
        message_read_recipient(verifications->node->messages->settings, body, ANY_CHANNEL);
    const char *typed = fields_text(body, "code", GUESS_MAX_TYPED_SIZE);
    struct creation keyed = { 0 };

    check->name = verification_read_name(request, body, recipient);
    check->guess = typed == NULL ? "" : text_fold(request->arena, typed);
    keys_read(&keyed, request, body, request->body, "");
    check->key = keyed.key;
    fields_require(body, "to");
    if (*check->guess == '\0')
        fields_refuse(body, "code", "is required");
}

static void answer(struct op *op, const struct verification *verification,
                   enum guess_outcome outcome)
{
    if (outcome == GUESS_TOO_LATE) {
        err_set(
            &op->err, RC_GONE,
            "this recipient has no code for this purpose, or it is used, too old or out of tries");
        op->err.for_customer = "验证码已失效，请重新获取";
    } else if (outcome == GUESS_WRONG || outcome == GUESS_WRONG_BEFORE) {
        err_set(&op->err, RC_WRONG_CODE, "the code is wrong");
        err_at(&op->err, "/code");
        op->err.tries_left = verification->tries_left;
        op->err.for_customer = "验证码错误";
    } else {
        json_begin_object(&op->reply, NULL);
        json_put_id(&op->reply, "id", verification->id);
        json_put_text(&op->reply, "state", "approved");
        json_end_object(&op->reply);
    }
}

/* `verification` is NULL if there is none. */
static enum guess_outcome judge(struct txn *txn, struct op *op, struct verification *verification)
{
    const struct code_check *check = INPUT_OF(code_check, op);
    const char *tenant = request_of(op)->caller->tenant;
    enum guess_outcome outcome =
        verification == NULL
            ? GUESS_TOO_LATE
            : verification_judge(verification, txn->arena, check->guess, check->key, txn->now_ms);

    if (outcome == GUESS_APPROVED)
        verification_count(txn, tenant, COUNT_OF_APPROVALS);
    else if (outcome == GUESS_WRONG)
        verification_count(txn, tenant, COUNT_OF_WRONG_CODES);
    else if (outcome == GUESS_TOO_LATE)
        verification_count(txn, tenant, COUNT_OF_LATE_CHECKS);
    answer(op, verification, outcome);
    return outcome;
}

static void run_checks(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);
    struct list changed = list_in(txn->arena);
    struct list approved = list_in(txn->arena);

    LIST_EACH (struct op, op, ops)
        list_append(&names, INPUT_OF(code_check, op)->name);

    struct map locked = verification_store_lock(txn, &names);

    LIST_EACH (struct op, op, ops) {
        const char *name = INPUT_OF(code_check, op)->name;
        struct verification *verification = map_get(&locked, slice_of(name));
        enum guess_outcome outcome = judge(txn, op, verification);

        if (outcome == GUESS_APPROVED || outcome == GUESS_WRONG)
            list_append(&changed, name);
        if (outcome == GUESS_APPROVED)
            list_append(&approved, verification);
    }
    verification_store_write(txn, &locked, &changed);
    code_stats_note_approvals(txn, &approved);
}

static const struct op_kind check_kind = { .run_all = run_checks };

const struct route verification_check_routes[] = {
    { "POST", "/v1/verifications/check", MAY_SEND, .read = read_check, .kind = &check_kind,
      .urgency = URGENCY_HIGH },
    { 0 },
};
