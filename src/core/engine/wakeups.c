#include "core/engine/wakeups.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/engine/backlog.h"

/* With a commit on each side, this keeps a wake-up at another node under 100 ms. */
#define LISTEN_EVERY_MS 30

struct wakeup_row {
    int slot;
    struct slice rings;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct wakeup_row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN(struct wakeup_row, rings, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_bells", struct wakeup_row, columns);

void wakeups_send(struct wakeups *wakeups, struct txn *txn)
{
    struct wakeup_row row = { db_slot(txn->db),
                              { (const char *)wakeups->rings, sizeof wakeups->rings } };

    if (txn->signals.count == 0)
        return;

    /* Not a count, which would repeat an earlier run's values after a restart. */
    uint16_t ring = (uint16_t)hash_mix((uint64_t)clock_steady_us());
    struct list rows = list_of(txn->arena, &row);

    LIST_EACH (struct signal, signal, &txn->signals)
        wakeups->rings[wakeup_of(signal->wait_key)] = ring;
    db_write(txn->db, &table, DB_INSERT_OR_SET, &rows);
}

static void listen(struct txn *txn, struct op *op)
{
    struct wakeup_listener *listener = INPUT_OF(wakeup_listener, op);
    uint64_t digests[WAKEUP_COUNT] = { 0 };
    bool has_sent_wakeup[WAKEUP_COUNT];

    if (txn->is_stopping)
        return;

    struct list rows = db_select(txn->db, txn->arena, &table, "ORDER BY slot", DB_NO_ARGS);

    LIST_EACH (struct wakeup_row, row, &rows) {
        struct wakeups wakeups = { 0 };

        memcpy(wakeups.rings, row->rings.data, min_size(row->rings.size, sizeof wakeups.rings));
        for (size_t wakeup = 0; wakeup < WAKEUP_COUNT; wakeup++)
            digests[wakeup] = hash_mix(digests[wakeup] ^ wakeups.rings[wakeup]);
    }

    /* Waking in vain is harmless, so this need not wait for the transaction's end. */
    for (size_t wakeup = 0; wakeup < WAKEUP_COUNT; wakeup++) {
        has_sent_wakeup[wakeup] = digests[wakeup] != listener->heard[wakeup];
        listener->heard[wakeup] = digests[wakeup];
    }
    backlog_wake_all(listener->sleepers, has_sent_wakeup);
    txn_wait(op, 0, LISTEN_EVERY_MS);
}

void wakeup_listener_init(struct wakeup_listener *listener, struct backlog *sleepers)
{
    static const struct op_kind kind = { .run = listen, .reads_only = true };

    *listener = (struct wakeup_listener){
        .op = { .kind = &kind, OP_INPUT(wakeup_listener, listener), .is_persistent = true },
        .sleepers = sleepers,
    };
}
