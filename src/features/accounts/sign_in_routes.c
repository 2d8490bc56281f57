/* These routes sign a person in and out, and let them change their own password. */
#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/api/submitter.h"
#include "features/accounts/accounts.h"

#define MAX_BODY_SIZE (4 * KIB)
#define MAX_TYPED_NAME 255

/* A try past the limit is refused only after this long. Answering at once would let a few
 * connections keep the API's thread busy. */
#define REFUSAL_DELAY_MS SECOND_MS

/* A hash slows the other core too, through the caches, whatever its priority. So the thread rests
 * for several times as long after a wrong password. */
#define REST_AFTER_WRONG_MS 250

struct password_try {
    const char *name;
    const char *password;
    const char *new_password; /* It is NULL for a sign-in. */
    bool is_secure;
    int64_t wait_ms;

    struct arena *arena;
    const char *stored_hash; /* It is NULL if there is no such account. */
    const char *new_hash;
};

static void run_refusal(struct txn *txn, struct op *op)
{
    const struct password_try *attempt = INPUT_OF(password_try, op);

    if (txn_may_wait(txn, op)) {
        txn_wait(op, txn_wait_key("refusal", "", ""), REFUSAL_DELAY_MS);
        return;
    }
    err_set(&op->err, RC_TOO_MANY, "there have been too many tries; wait for %" PRId64 " min",
            attempt->wait_ms / MINUTE_MS + 1);
    op->err.retry_after_ms = attempt->wait_ms;
}

static void count_try(struct request *request, struct password_try *attempt)
{
    static const struct op_kind refusal_kind = { .run = run_refusal };
    struct accounts *accounts = AS_FEATURE(accounts, request->op.context);
    const char *address = request->peer_host == NULL ? "" : request->peer_host(request);
    const char *browser = request->caller != NULL
                              ? request->caller->sign_in
                              : cookies_known_browser(accounts, request, attempt->name);

    attempt->arena = request->arena;
    attempt->is_secure = cookies_must_be_secure(request);
    attempt->wait_ms = guess_limits_acquire(accounts->limits, attempt->name, address, browser);
    if (attempt->wait_ms > 0) {
        accounts->wrong_passwords++;
        request->work = NULL;
        request->op.kind = &refusal_kind;
        request->op.urgency = URGENCY_BULK;
        request_allow_wait(request, REFUSAL_DELAY_MS);
    }
}

/* Anyone may call the route, so it takes no large body. */
static enum rc admit(struct request *request)
{
    request->max_body = MAX_BODY_SIZE;
    return cookies_check_origin(request);
}

static void read_sign_in(struct request *request, struct fields *body)
{
    struct password_try *attempt = NEW_INPUT(password_try, request);
    const char *typed = fields_text(body, "name", MAX_TYPED_NAME);

    attempt->name = text_or(account_name_parse(request->arena, text_or(typed, "")), "");
    attempt->password = password_read(body, "password");
    fields_require(body, "name");
    fields_require(body, "password");
    if (fields_close(body) == RC_OK)
        count_try(request, attempt);
}

static void read_change(struct request *request, struct fields *body)
{
    struct password_try *attempt = NEW_INPUT(password_try, request);

    attempt->name = request->caller->name;
    attempt->password = password_read(body, "current_password");
    attempt->new_password = password_read_new(body, attempt->name);
    fields_require(body, "current_password");
    fields_require(body, "password");
    if (fields_close(body) != RC_OK)
        return;
    if (request->caller->sign_in == NULL)
        err_set(body->err, RC_CONFLICT, "a token has no password");
    else
        count_try(request, attempt);
}

static void run_find(struct txn *txn, struct op *op)
{
    struct password_try *attempt = INPUT_OF(password_try, op);
    const struct account *account = account_store_find(txn, attempt->name, DB_NO_LOCK);

    attempt->stored_hash = account == NULL || account->is_disabled
                               ? NULL
                               : arena_strdup(attempt->arena, account->password_hash);
}

static void refuse_password(const struct password_try *attempt, struct err *err)
{
    if (attempt->new_password == NULL) {
        err_set(err, RC_UNAUTHORIZED, "the name or the password is wrong");
    } else {
        err_set(err, RC_INVALID, "the current password is wrong");
        err_at(err, "/current_password");
    }
}

static void check_password(struct request *request)
{
    struct accounts *accounts = AS_FEATURE(accounts, request->op.context);
    struct password_try *attempt = INPUT_OF(password_try, &request->op);

    if (request_call(request, OP_READ(run_find), password_try, attempt) != RC_OK)
        return;
    if (!password_matches(request->arena, attempt->password, attempt->stored_hash)) {
        /* What was typed as a name may be a password, unless it is known as a name. */
        log_line(LOG_WARN, "wrong password account=%s",
                 log_quote(request->arena, attempt->stored_hash == NULL ? "" : attempt->name));
        accounts->wrong_passwords++;
        refuse_password(attempt, &request->op.err);
        clock_sleep_ms(REST_AFTER_WRONG_MS);
        return;
    }

    guess_limits_reset(accounts->limits, attempt->name);
    if (attempt->new_password != NULL)
        attempt->new_hash = password_hash(request->arena, attempt->new_password);
}

static void run_sign_in(struct txn *txn, struct op *op)
{
    const struct password_try *attempt = INPUT_OF(password_try, op);
    struct account *account = account_store_find(txn, attempt->name, DB_LOCK);

    /* The account may have changed while the password was being checked. */
    if (account == NULL || account->is_disabled ||
        !text_is(account->password_hash, attempt->stored_hash)) {
        refuse_password(attempt, &op->err);
        return;
    }

    struct caller caller = { .name = account->name, .tenant = account->tenant };

    if (attempt->new_hash != NULL) {
        account->password_hash = attempt->new_hash;
        sign_in_store_delete_all(txn, account->name);
    }
    account->signed_in_at = txn->now_ms;
    account_store_write(txn, DB_UPDATE, account);
    account_log_action(txn, &(struct request){ .caller = &caller },
                       attempt->new_hash != NULL ? "change_password" : "sign_in", account->name,
                       NULL);
    cookies_sign_in(txn, request_of(op), account, attempt->is_secure);
    account_view_put(&op->reply, account);
}

static void run_sign_out(struct txn *txn, struct op *op)
{
    struct request *request = request_of(op);

    if (request->caller->sign_in != NULL)
        sign_in_store_delete(txn, request->caller->sign_in);
    cookies_sign_out(request);
    buf_add_text(&op->reply, "{}");
}

const struct route sign_in_routes[] = {
    { "POST", "/v1/sign-in", FOR_ANYONE, .admit = admit, .read = read_sign_in,
      .work = check_password, .pool = POOL_PASSWORDS, .kind = OP_WRITE(run_sign_in),
      .urgency = URGENCY_HIGH },
    { "POST", "/v1/sign-out", MAY_ENTER, .kind = OP_WRITE(run_sign_out), .urgency = URGENCY_VITAL },
    { "POST", "/v1/change-password", MAY_ENTER, .read = read_change, .work = check_password,
      .pool = POOL_PASSWORDS, .kind = OP_WRITE(run_sign_in) },
    { 0 },
};
