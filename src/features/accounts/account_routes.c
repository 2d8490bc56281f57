/* These routes let an admin manage the accounts of a tenant. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "features/accounts/accounts.h"

#define TENANT_MAX_ACCOUNTS 1000

/* What is not given stays as it is. */
struct account_request {
    const char *name;
    const char *password;
    const char *password_hash;
    enum role role; /* ROLE_COUNT if it is not given */
    bool has_disabled;
    bool is_disabled;
};

void account_view_put(struct buf *out, const struct account *account)
{
    json_begin_object(out, NULL);
    json_put_text(out, "name", account->name);
    json_put_text(out, "tenant", account->tenant);
    json_put_text(out, "role", role_names[account->role]);
    json_put_bool(out, "disabled", account->is_disabled);
    json_put_time(out, "created_at", account->created_at);
    json_put_time(out, "signed_in_at", account->signed_in_at);
    json_end_object(out);
}

void account_log_action(struct txn *txn, const struct request *request, const char *verb,
                        const char *name, const char *reason)
{
    struct action action = action_by(txn, request, verb, reason);

    action.subject = arena_printf(txn->arena, "accounts/%s", name);
    actions_record(txn, action);
}

static void read_name(struct request *request, struct fields *none)
{
    struct account_request *input = NEW_INPUT(account_request, request);

    (void)none;
    input->name = account_name_parse(request->arena, request->params[0]);
    if (input->name == NULL)
        request_refuse_param(request, "name",
                             "must be up to 64 bytes of letters, digits and . _ - @");
}

static void read_put(struct request *request, struct fields *body)
{
    read_name(request, body);

    struct account_request *input = INPUT_OF(account_request, &request->op);

    input->password = password_read_new(body, input->name);
    input->role = fields_choice(body, "role", role_names, ROLE_COUNT, ROLE_COUNT);
    input->is_disabled = fields_bool(body, "disabled", false);
    input->has_disabled = fields_has(body, "disabled");
    if (input->password == NULL)
        request->work = NULL;
}

static void hash_password(struct request *request)
{
    const struct accounts *accounts = AS_FEATURE(accounts, request->op.context);
    struct account_request *input = INPUT_OF(account_request, &request->op);

    input->password_hash = password_hash(request->arena, input->password);
    guess_limits_reset(accounts->limits, input->name);
}

static enum rc check_role(struct request *request, enum role role)
{
    if (role_includes(request->caller->role, role))
        return RC_OK;
    return err_set(&request->op.err, RC_FORBIDDEN,
                   "your role cannot manage an account whose role is %s", role_names[role]);
}

/* So the last admin cannot leave a tenant with none. */
static enum rc refuse_own(struct request *request, const struct account *account)
{
    if (request->caller->sign_in == NULL || !text_is(request->caller->name, account->name))
        return RC_OK;
    return err_set(&request->op.err, RC_CONFLICT,
                   "you cannot disable or delete your own account, or change its role");
}

static enum rc check_new(struct txn *txn, struct request *request,
                         const struct account_request *input)
{
    struct err *err = &request->op.err;

    if (input->password == NULL || input->role == ROLE_COUNT)
        return err_set(err, RC_INVALID, "a new account needs a \"password\" and a \"role\"");
    if (account_store_count(txn, request->caller->tenant) >= TENANT_MAX_ACCOUNTS)
        return err_set(err, RC_CONFLICT,
                       "the tenant has %d accounts, which is the limit; delete one",
                       TENANT_MAX_ACCOUNTS);
    return RC_OK;
}

static enum rc check_old(struct request *request, const struct account *old,
                         const struct account *edited)
{
    if (!text_is(old->tenant, request->caller->tenant) || text_is(request->if_none_match, "*"))
        return err_set(&request->op.err, RC_CONFLICT, "an account with this name exists already");
    if (check_role(request, old->role) != RC_OK)
        return request->op.err.rc;
    return edited->role != old->role || edited->is_disabled ? refuse_own(request, old) : RC_OK;
}

static void run_put(struct txn *txn, struct op *op)
{
    const struct account_request *input = INPUT_OF(account_request, op);
    struct request *request = request_of(op);
    const struct account *old = account_store_find(txn, input->name, DB_LOCK);
    struct account account = { input->name, request->caller->tenant, .created_at = txn->now_ms };

    if (old != NULL)
        account = *old;
    account.password_hash = text_or(input->password_hash, account.password_hash);
    account.role = input->role != ROLE_COUNT ? input->role : account.role;
    account.is_disabled = input->has_disabled ? input->is_disabled : account.is_disabled;

    enum rc rc = old == NULL ? check_new(txn, request, input) : check_old(request, old, &account);

    if (rc != RC_OK || check_role(request, account.role) != RC_OK)
        return;

    /* A cookie has the role in it, so it must end with that too. */
    if (old != NULL &&
        (input->password != NULL || account.is_disabled || account.role != old->role))
        sign_in_store_delete_all(txn, account.name);
    account_store_write(txn, old == NULL ? DB_INSERT : DB_UPDATE, &account);
    accounts_note_change(op->context, txn);
    account_log_action(txn, request, "edit", account.name,
                       arena_printf(txn->arena, "role=%s%s%s", role_names[account.role],
                                    account.is_disabled ? " disabled=true" : "",
                                    input->password != NULL ? " password=new" : ""));
    op->has_created = old == NULL;
    account_view_put(&op->reply, &account);
}

static const struct account *find(struct txn *txn, struct op *op, enum db_locking locking)
{
    const struct account *account =
        account_store_find(txn, INPUT_OF(account_request, op)->name, locking);

    if (account != NULL && text_is(account->tenant, request_of(op)->caller->tenant))
        return account;
    err_set(&op->err, RC_NOT_FOUND, "there is no such account");
    return NULL;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct account *account = find(txn, op, DB_NO_LOCK);

    if (account != NULL)
        account_view_put(&op->reply, account);
}

static void run_delete(struct txn *txn, struct op *op)
{
    struct request *request = request_of(op);
    const struct account *account = find(txn, op, DB_LOCK);

    if (account == NULL || check_role(request, account->role) != RC_OK ||
        refuse_own(request, account) != RC_OK)
        return;
    sign_in_store_delete_all(txn, account->name);
    account_store_write(txn, DB_DELETE, account);
    accounts_note_change(op->context, txn);
    account_log_action(txn, request, "delete", account->name, NULL);
    account_view_put(&op->reply, account);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct name_page *page = INPUT_OF(name_page, op);
    struct list found =
        account_store_list(txn, request_of(op)->caller->tenant, page->after_name, page->limit + 1);
    const struct account *last = page_trim(&found, page->limit);

    page_begin(&op->reply);
    LIST_EACH (struct account, account, &found)
        account_view_put(&op->reply, account);
    page_end(&op->reply, last == NULL ? NULL : last->name);
}

const struct route account_routes[] = {
    { "GET", "/v1/accounts", MAY_MANAGE, .read = page_read_by_name, .kind = OP_READ(run_list) },
    { "GET", "/v1/accounts/{name}", MAY_MANAGE, .read = read_name, .kind = OP_READ(run_get) },
    { "PUT", "/v1/accounts/{name}", MAY_MANAGE, .read = read_put, .work = hash_password,
      .pool = POOL_PASSWORDS, .kind = OP_WRITE(run_put), .urgency = URGENCY_HIGH },
    { "DELETE", "/v1/accounts/{name}", MAY_MANAGE, .read = read_name, .kind = OP_WRITE(run_delete),
      .urgency = URGENCY_HIGH },
    { 0 },
};
