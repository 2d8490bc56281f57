/* Plugs accounts into the server, and keeps each node aware of whether there are any. */
#include "features/accounts/accounts.h"

#define RECHECK_MS MINUTE_MS

static uint64_t wait_key(void)
{
    return txn_wait_key("accounts", "", "");
}

static void set_has_accounts(void *accounts, bool committed)
{
    if (committed)
        AS_FEATURE(accounts, accounts)->sign_ins.has_accounts = true;
}

static void clear_has_accounts(void *accounts, bool committed)
{
    if (committed)
        AS_FEATURE(accounts, accounts)->sign_ins.has_accounts = false;
}

static void check_store(struct accounts *accounts, struct txn *txn)
{
    txn_on_end(txn, account_store_has_any(txn) ? set_has_accounts : clear_has_accounts, accounts);
}

void accounts_note_change(struct accounts *accounts, struct txn *txn)
{
    check_store(accounts, txn);
    txn_signal(txn, wait_key(), 0);
}

static void run_check(struct txn *txn, struct op *op)
{
    check_store(op->context, txn);
}

static void run_watch(struct txn *txn, struct op *op)
{
    check_store(op->context, txn);
    if (!txn->is_stopping)
        txn_wait(op, wait_key(), RECHECK_MS);
}

static const struct setting settings[] = {
    { "sign_in_lasts", "How long a person stays signed in with their account.",
      SETTING_DURATION(1, 30 * DAY_MS, 12 * HOUR_MS) },
    { 0 },
};

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct accounts *accounts = AS_FEATURE(accounts, self);

    accounts->node = node;
    accounts->sign_in_ms = setting_int(&file->root, "sign_in_lasts");
    accounts->sign_ins.has_accounts = true; /* until the store has said otherwise */
    accounts->sign_ins.identify = cookies_identify;
    accounts->sign_ins.confirm = cookies_confirm;
    node->access.sign_ins = &accounts->sign_ins;
}

static void init(void *self, struct node *node)
{
    (void)node;
    AS_FEATURE(accounts, self)->limits = guess_limits_new();
}

/* With tokens, credentials are needed anyway. */
static void start(void *self)
{
    static const struct op_kind watch_kind = { .run = run_watch };
    struct accounts *accounts = AS_FEATURE(accounts, self);
    struct engine *engine = accounts->node->engine;
    struct op first = { .kind = OP_WRITE(run_check), .context = accounts };

    if (accounts->node->access.callers.count > 0)
        return;
    if (engine_call(engine, &first) != RC_OK)
        log_line(LOG_WARN, "cannot read the accounts yet: %s", first.err.detail);

    accounts->watcher = (struct op){ .kind = &watch_kind,
                                     .context = accounts,
                                     .urgency = URGENCY_VITAL,
                                     .retries_on_failure = true };
    engine_submit(engine, &accounts->watcher);
}

static void fini(void *self)
{
    guess_limits_free(AS_FEATURE(accounts, self)->limits);
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    const struct accounts *accounts = AS_FEATURE(accounts, self);

    (void)txn;
    metrics_put_single(out, "bida_wrong_passwords_total", "counter",
                       "Passwords that this node has found wrong, or refused to check.",
                       (double)accounts->wrong_passwords);
}

/* A sign-in may have been ended since the backup. */
static bool secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                            struct restore_mark *mark)
{
    (void)self;
    (void)cursor;
    (void)mark;
    db_exec(txn->db, "DELETE FROM bida_sign_ins", DB_NO_ARGS);
    return false;
}

const struct feature accounts_feature = {
    .name = "accounts",
    .size = sizeof(struct accounts),
    .settings = settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(account_routes, sign_in_routes),
    .write_metrics = write_metrics,
    .secure_restored = secure_restored,
    .start = start,
    .fini = fini,
};
