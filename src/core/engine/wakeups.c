/* Carries signals between the nodes of a shared store.
 *
 * Each writer has a row of its own, with a stamp for each bucket of wait keys. A commit changes the
 * stamps of the keys that it signals. Each node reads all the rows many times a second, and wakes
 * what waits on a changed bucket. So a node costs one tiny query, however much it waits for. */
#include "core/engine/internal.h"

#include "base/clock.h"
#include "base/hash.h"

/* With a commit on each node, this keeps a wake-up of another node under 100 ms. */
#define LISTEN_EVERY_MS 30

struct wakeup_row {
    int slot;
    struct slice stamps;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct wakeup_row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN_AS("rings", struct wakeup_row, stamps, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_bells", struct wakeup_row, columns);

/* Counts that began at 0 would repeat their values after a restart, so they begin anywhere. */
void wakeups_init(uint16_t stamps[WAKEUP_BUCKETS])
{
    uint16_t first = (uint16_t)hash_mix((uint64_t)clock_steady_us());

    for (size_t bucket = 0; bucket < WAKEUP_BUCKETS; bucket++)
        stamps[bucket] = first;
}

void wakeups_send(uint16_t stamps[WAKEUP_BUCKETS], struct txn *txn)
{
    struct wakeup_row row = { db_slot(txn->db),
                              { (const char *)stamps, WAKEUP_BUCKETS * sizeof *stamps } };

    if (txn->signals.count == 0)
        return;

    struct list rows = list_of(txn->arena, &row);

    /* A stamp is a count. A random one would now and then equal the last, and wake nobody. */
    LIST_EACH (struct wait_signal, signal, &txn->signals)
        stamps[wakeup_bucket(signal->wait_key)]++;
    db_write(txn->db, &table, DB_INSERT_OR_SET, &rows);
}

static void poll_stamps(struct txn *txn, struct op *op)
{
    struct wakeup_listener *listener = INPUT_OF(wakeup_listener, op);
    uint64_t latest[WAKEUP_BUCKETS] = { 0 };
    bool has_changed[WAKEUP_BUCKETS];

    if (txn->is_stopping)
        return;

    struct list rows = db_select(txn->db, txn->arena, &table, "ORDER BY slot", DB_NO_ARGS);

    LIST_EACH (struct wakeup_row, row, &rows) {
        uint16_t stamps[WAKEUP_BUCKETS] = { 0 };

        memcpy(stamps, row->stamps.data, min_size(row->stamps.size, sizeof stamps));
        for (size_t bucket = 0; bucket < WAKEUP_BUCKETS; bucket++)
            latest[bucket] = hash_mix(latest[bucket] ^ stamps[bucket]);
    }

    /* A needless wake-up is harmless, so this does not wait for the end of the transaction. */
    for (size_t bucket = 0; bucket < WAKEUP_BUCKETS; bucket++) {
        has_changed[bucket] = latest[bucket] != listener->digests[bucket];
        listener->digests[bucket] = latest[bucket];
    }
    backlog_wake_all(listener->backlog, has_changed);
    txn_wait(op, 0, LISTEN_EVERY_MS);
}

void wakeup_listener_init(struct wakeup_listener *listener, struct backlog *backlog)
{
    static const struct op_kind kind = { .run = poll_stamps, .reads_only = true };

    *listener = (struct wakeup_listener){
        .op = { .kind = &kind, OP_INPUT(wakeup_listener, listener), .retries_on_failure = true },
        .backlog = backlog,
    };
}
