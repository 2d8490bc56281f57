#include "base/crypto.h"
#include "db/table.h"
#include "messages/delivery/delivery.h"

#define ROOT_NAME "webhook receivers"
#define ROOT_SIZE 32

struct secret {
    const char *name;
    struct slice secret;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct secret, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct secret, secret, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_secrets", struct secret, columns);

struct slice receiver_keys_root(struct txn *txn)
{
    const struct secret *stored =
        list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_text(ROOT_NAME)), DB_NO_LOCK));

    if (stored != NULL)
        return stored->secret;

    char *bytes = arena_alloc(txn->arena, ROOT_SIZE);
    struct secret made = { ROOT_NAME, { bytes, ROOT_SIZE } };
    struct list rows = list_of(txn->arena, &made);

    /* If another node makes one at the same moment, this transaction runs again and finds that. */
    crypto_fill(bytes, ROOT_SIZE);
    db_write(txn->db, &table, DB_INSERT, &rows);
    return made.secret;
}

struct slice receiver_key(struct arena *arena, struct slice root, const char *tenant,
                          const char *url)
{
    /* Without its query, which often names the order. */
    const char *receiver = arena_printf(arena, "%s %.*s", tenant, (int)strcspn(url, "?#"), url);

    return crypto_hmac_sha256(arena, root, slice_of(receiver));
}
