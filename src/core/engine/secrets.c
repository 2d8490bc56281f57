#include "core/engine/secrets.h"

#include "base/crypto.h"
#include "db/table.h"

struct secret {
    const char *name;
    struct slice secret;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct secret, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct secret, secret, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_secrets", struct secret, columns);

struct slice secrets_get(struct txn *txn, const char *name)
{
    const struct secret *stored =
        list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_text(name)), DB_NO_LOCK));

    if (stored != NULL)
        return stored->secret;

    char *bytes = arena_alloc(txn->arena, SECRET_SIZE);
    struct secret made = { name, { bytes, SECRET_SIZE } };
    struct list rows = list_of(txn->arena, &made);

    /* If another node makes one at the same moment, this transaction runs again and finds that. */
    crypto_fill(bytes, SECRET_SIZE);
    db_write(txn->db, &table, DB_INSERT, &rows);
    return made.secret;
}
