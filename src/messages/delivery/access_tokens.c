#include "base/crypto.h"
#include "base/text/text.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"

/* A token is replaced this long before its end, so that it does not end on the way. */
#define MARGIN_MS (2 * MINUTE_MS)

struct access_token {
    const char *name;
    const char *token;
    int64_t expires_at;
    int64_t login_job_id; /* It is logging in for as long as it runs. */

    bool is_being_fetched; /* This is not stored. */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct access_token, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct access_token, token, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct access_token, expires_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct access_token, login_job_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_access_tokens", struct access_token, columns);

/* With another account in the settings, the old token must not be used. */
static const char *name_of(struct arena *arena, const struct provider *provider)
{
    return crypto_sha256_hex(arena, slice_of(provider->login_name));
}

static bool is_valid(const struct txn *txn, const struct access_token *row)
{
    return row != NULL && row->token != NULL && txn->now_ms < row->expires_at;
}

static struct access_token *lock(struct txn *txn, const struct provider *provider)
{
    const char *name = name_of(txn->arena, provider);
    struct list names = list_of(txn->arena, name);
    struct map rows = db_lock_named(txn->db, txn->arena, &table, &names);

    return map_get(&rows, slice_of(name));
}

static void update(struct txn *txn, const struct access_token *row)
{
    struct list only = list_of(txn->arena, row);

    db_write(txn->db, &table, DB_UPDATE, &only);
}

static struct access_token *load(struct txn *txn, const struct provider *provider)
{
    struct db_args key = DB_ARGS(db_text(name_of(txn->arena, provider)));
    struct access_token *row = list_first(db_fetch(txn->db, txn->arena, &table, key, DB_NO_LOCK));

    if (is_valid(txn, row))
        return row;

    row = lock(txn, provider);

    const struct job *login =
        list_first(job_store_fetch(txn, DB_ARGS(db_int(row->login_job_id)), DB_NO_LOCK));

    row->is_being_fetched = login != NULL && login->state == JOB_RUNNING;
    return row;
}

struct access_token_use access_tokens_take(struct txn *txn, struct map *cache,
                                           const struct provider *provider, const struct job *job)
{
    struct access_token *row = map_get(cache, slice_of(provider->login_name));

    if (row == NULL) {
        row = load(txn, provider);
        map_put(cache, slice_of(provider->login_name), row);
    }
    if (is_valid(txn, row))
        return (struct access_token_use){ .token = row->token };
    if (row->is_being_fetched)
        return (struct access_token_use){ .must_wait = true };

    row->is_being_fetched = true;
    row->login_job_id = job->id;
    update(txn, row);
    return (struct access_token_use){ 0 };
}

static void note(struct txn *txn, const struct outgoing *outgoing)
{
    struct access_token *row = lock(txn, outgoing->provider);

    if (!outgoing->is_token_stale) {
        row->token = outgoing->access_token;
        row->expires_at =
            txn->now_ms + max_i64(outgoing->token_ttl_ms - MARGIN_MS, outgoing->token_ttl_ms / 2);
        row->login_job_id = 0;
    } else if (text_is(row->token, outgoing->access_token)) {
        row->token = NULL;
    }
    update(txn, row);
}

void access_tokens_note(struct txn *txn, const struct list *attempts)
{
    struct map dropped = map_in(txn->arena);

    LIST_EACH (struct attempt, attempt, attempts) {
        const struct outgoing *outgoing = attempt->subject;
        struct slice token = slice_of(outgoing->access_token);

        if (outgoing->token_ttl_ms == 0 && !outgoing->is_token_stale)
            continue;
        if (map_get(&dropped, token) == NULL)
            note(txn, outgoing);
        if (outgoing->is_token_stale)
            map_put(&dropped, token, outgoing);
    }
}
