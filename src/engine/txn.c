#include "engine/txn.h"

#include "base/clock.h"
#include "base/hash.h"
#include "engine/counters.h"

/* A block starts at the clock's microsecond, so a store that is put back to yesterday still gives
 * new ids. Giving up an old block keeps the ids of several nodes close to the order of time. */
#define IDS_PER_MS 1000
#define ID_BLOCK_SIZE 20000
#define ID_BLOCK_LIFE_MS (2 * SECOND_MS)

struct hook {
    void (*call)(void *subject, bool committed);
    void *subject;
};

struct pending_line {
    enum log_level level;
    struct buf text;
};

static void reserve_ids(struct txn *txn)
{
    int64_t stored =
        db_query_int(txn->db, "SELECT next_id FROM bida_sequence WHERE id = 1 {lock}", DB_NO_ARGS);

    txn->ids.next = max_i64(stored, txn->now_ms * IDS_PER_MS);
    txn->ids.end = txn->ids.next + ID_BLOCK_SIZE;
    txn->ids.reserved_at_ms = txn->now_ms;
    db_exec(txn->db, "UPDATE bida_sequence SET next_id = ? WHERE id = 1",
            DB_ARGS(db_int(txn->ids.end)));
}

int64_t txn_new_id(struct txn *txn)
{
    if (txn->ids.next == txn->ids.end || txn->now_ms > txn->ids.reserved_at_ms + ID_BLOCK_LIFE_MS)
        reserve_ids(txn);
    return txn->ids.next++;
}

void txn_on_end(struct txn *txn, void (*hook)(void *subject, bool committed), void *subject)
{
    struct hook *entry = arena_alloc(txn->arena, sizeof *entry);

    *entry = (struct hook){ hook, subject };
    list_add(&txn->hooks, entry);
}

static void write_line(void *subject, bool committed)
{
    struct pending_line *line = subject;

    if (committed)
        log_line(line->level, "%s", buf_text(&line->text));
}

void txn_log(struct txn *txn, enum log_level level, const char *format, ...)
{
    if (!log_wants(level))
        return;

    struct pending_line *line = arena_alloc(txn->arena, sizeof *line);
    va_list args;

    *line = (struct pending_line){ level, buf_in(txn->arena) };
    va_start(args, format);
    buf_vprintf(&line->text, format, args);
    va_end(args);
    txn_on_end(txn, write_line, line);
}

uint64_t txn_topic(const char *kind, const char *tenant, const char *name)
{
    return hash_bytes(hash_bytes(hash_bytes(0, slice_of(kind)), slice_of(tenant)), slice_of(name));
}

void txn_signal(struct txn *txn, uint64_t topic, int64_t delay_ms)
{
    int64_t *soonest = map_get_id(&txn->signals, (int64_t)topic);

    if (soonest == NULL) {
        soonest = arena_alloc(txn->arena, sizeof *soonest);
        *soonest = UNLIMITED;
        map_put_id(&txn->signals, (int64_t)topic, soonest);
    }
    *soonest = min_i64(*soonest, delay_ms);
}

int64_t txn_signalled(const struct txn *txn, uint64_t topic)
{
    const int64_t *soonest = map_get_id(&txn->signals, (int64_t)topic);

    return soonest == NULL ? UNLIMITED : *soonest;
}

bool txn_may_wait(const struct txn *txn, const struct op *op)
{
    return !txn->is_stopping && clock_steady_ms() < op->wait_until_ms;
}

void txn_wait(struct op *op, uint64_t topic, int64_t delay_ms)
{
    op->sequel = (struct op_sequel){ .kind = op->kind, .topic = topic, .delay_ms = delay_ms };
}

void txn_continue(struct op *op, const struct op_kind *kind)
{
    op->sequel = (struct op_sequel){ .kind = kind, .has_stored = true };
}

void txn_begin(struct txn *txn, struct db *db, struct id_block ids, bool is_stopping)
{
    struct arena *arena = arena_new();

    db_begin(db);
    *txn = (struct txn){
        .db = db,
        .arena = arena,
        .now_ms = clock_wall_ms(),
        .is_stopping = is_stopping,
        .ids = ids,
        .signals = map_in(arena),
        .counters_by_name = map_in(arena),
        .counters = list_in(arena),
        .hooks = list_in(arena),
    };
}

enum rc txn_commit(struct txn *txn, struct err *err)
{
    counters_write(txn);

    enum rc rc = db_commit(txn->db, err);

    if (rc != RC_OK)
        txn->ids = (struct id_block){ 0 }; /* its reservation may have been undone */
    LIST_EACH (struct hook, hook, &txn->hooks)
        hook->call(hook->subject, rc == RC_OK);
    return rc;
}

void txn_fini(struct txn *txn)
{
    arena_free(txn->arena);
}
