#include "features/accounts/accounts.h"

#define MAX_SIGN_INS 20

static const struct db_column account_columns[] = {
    DB_COLUMN(struct account, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct account, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct account, role, ROLE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct account, password_hash, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct account, is_disabled, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct account, created_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct account, signed_in_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_column sign_in_columns[] = {
    DB_COLUMN(struct sign_in, id, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct sign_in, account, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct sign_in, expires_at, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table accounts = DB_TABLE("bida_accounts", struct account, account_columns);
static const struct db_table sign_ins = DB_TABLE("bida_sign_ins", struct sign_in, sign_in_columns);

struct account *account_store_find(struct txn *txn, const char *name, enum db_locking locking)
{
    return list_first(db_fetch(txn->db, txn->arena, &accounts, DB_ARGS(db_text(name)), locking));
}

struct list account_store_list(struct txn *txn, const char *tenant, const char *after_name,
                               size_t limit)
{
    return db_select(txn->db, txn->arena, &accounts,
                     "WHERE tenant = ? AND name > ? ORDER BY name LIMIT ?",
                     DB_ARGS(db_text(tenant), db_text(after_name), db_int((int64_t)limit)));
}

int64_t account_store_count(struct txn *txn, const char *tenant)
{
    return db_query_int(txn->db, "SELECT COUNT(*) FROM bida_accounts WHERE tenant = ?",
                        DB_ARGS(db_text(tenant)));
}

bool account_store_has_any(struct txn *txn)
{
    return db_select(txn->db, txn->arena, &accounts, "LIMIT 1", DB_NO_ARGS).count > 0;
}

void account_store_write(struct txn *txn, enum db_write how, const struct account *account)
{
    struct list only = list_of(txn->arena, account);

    db_write(txn->db, &accounts, how, &only);
}

void sign_in_store_add(struct txn *txn, struct sign_in sign_in)
{
    struct list only = list_of(txn->arena, &sign_in);
    struct list ended = list_in(txn->arena);
    struct list earlier =
        db_select(txn->db, txn->arena, &sign_ins, "WHERE account = ? ORDER BY expires_at DESC",
                  DB_ARGS(db_text(sign_in.account)));

    for (size_t i = 0; i < earlier.count; i++) {
        const struct sign_in *old = earlier.items[i];

        if (i + 1 >= MAX_SIGN_INS || old->expires_at <= txn->now_ms)
            list_append(&ended, old);
    }
    db_write(txn->db, &sign_ins, DB_DELETE, &ended);
    db_write(txn->db, &sign_ins, DB_INSERT, &only);
}

bool sign_in_store_is_valid(struct txn *txn, const char *id)
{
    const struct sign_in *found =
        list_first(db_fetch(txn->db, txn->arena, &sign_ins, DB_ARGS(db_text(id)), DB_NO_LOCK));

    return found != NULL && found->expires_at > txn->now_ms;
}

void sign_in_store_delete(struct txn *txn, const char *id)
{
    db_exec(txn->db, "DELETE FROM bida_sign_ins WHERE id = ?", DB_ARGS(db_text(id)));
}

void sign_in_store_delete_all(struct txn *txn, const char *account)
{
    db_exec(txn->db, "DELETE FROM bida_sign_ins WHERE account = ?", DB_ARGS(db_text(account)));
}
