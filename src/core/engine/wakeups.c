#include "core/engine/wakeups.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/engine/backlog.h"

/* With a commit on each side, this keeps a wake-up at another node under 100 ms. */
#define LISTEN_EVERY_MS 30

struct bell_row {
    int slot;
    struct slice rings;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct bell_row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN(struct bell_row, rings, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_bells", struct bell_row, columns);

void bells_ring(struct bells *bells, struct txn *txn)
{
    struct bell_row row = { db_slot(txn->db), { (const char *)bells->rings, sizeof bells->rings } };

    if (txn->signals.count == 0)
        return;

    /* Not a count, which would repeat an earlier run's values after a restart. */
    uint16_t ring = (uint16_t)hash_mix((uint64_t)clock_steady_us());
    struct list rows = list_of(txn->arena, &row);

    LIST_EACH (struct signal, signal, &txn->signals)
        bells->rings[bell_of(signal->topic)] = ring;
    db_write(txn->db, &table, DB_INSERT_OR_SET, &rows);
}

static void listen(struct txn *txn, struct op *op)
{
    struct bell_listener *listener = INPUT_OF(bell_listener, op);
    uint64_t digests[BELL_COUNT] = { 0 };
    bool has_rung[BELL_COUNT];

    if (txn->is_stopping)
        return;

    struct list rows = db_select(txn->db, txn->arena, &table, "ORDER BY slot", DB_NO_ARGS);

    LIST_EACH (struct bell_row, row, &rows) {
        struct bells bells = { 0 };

        memcpy(bells.rings, row->rings.data, min_size(row->rings.size, sizeof bells.rings));
        for (size_t bell = 0; bell < BELL_COUNT; bell++)
            digests[bell] = hash_mix(digests[bell] ^ bells.rings[bell]);
    }

    /* Waking in vain is harmless, so this need not wait for the transaction's end. */
    for (size_t bell = 0; bell < BELL_COUNT; bell++) {
        has_rung[bell] = digests[bell] != listener->heard[bell];
        listener->heard[bell] = digests[bell];
    }
    backlog_ring(listener->sleepers, has_rung);
    txn_wait(op, 0, LISTEN_EVERY_MS);
}

void bell_listener_init(struct bell_listener *listener, struct backlog *sleepers)
{
    static const struct op_kind kind = { .run = listen, .reads_only = true };

    *listener = (struct bell_listener){
        .op = { .kind = &kind, OP_INPUT(bell_listener, listener), .is_persistent = true },
        .sleepers = sleepers,
    };
}
