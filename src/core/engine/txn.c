#include "core/engine/txn.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/hash.h"
#include "core/engine/counters.h"
#include "core/engine/internal.h"
#include "core/engine/store_clock.h"

struct end_callback {
    void (*call)(void *subject, bool committed);
    void *subject;
};

struct deferred {
    enum op_stage stage;
    deferred_call *call; /* NULL once it has returned */
    void *subject;
};

struct pending_copy {
    void *to;
    const void *from;
    size_t size;
};

struct pending_line {
    enum log_level level;
    struct buf text;
};

int64_t txn_new_id(struct txn *txn)
{
    if (txn->ids.next == txn->ids.end) {
        int64_t pooled = txn->ids.end == 0 ? id_pool_take(txn->id_pool, txn->now_ms) : 0;

        if (pooled != 0)
            return pooled;
        txn->ids = ids_reserve(txn);
    }
    return txn->ids.next++;
}

void txn_on_end(struct txn *txn, void (*call)(void *subject, bool committed), void *subject)
{
    struct end_callback *entry = arena_alloc(txn->arena, sizeof *entry);

    *entry = (struct end_callback){ call, subject };
    list_append(&txn->on_end, entry);
}

static void make_copy(void *subject, bool committed)
{
    const struct pending_copy *copy = subject;

    if (committed)
        memcpy(copy->to, copy->from, copy->size);
}

void txn_copy_on_commit(struct txn *txn, void *committed, const void *pending, size_t size)
{
    struct pending_copy *copy = arena_alloc(txn->arena, sizeof *copy);

    *copy = (struct pending_copy){ committed, pending, size };
    txn_on_end(txn, make_copy, copy);
}

void txn_defer(struct txn *txn, enum op_stage stage, deferred_call *call, void *subject)
{
    struct deferred *entry = arena_alloc(txn->arena, sizeof *entry);

    *entry = (struct deferred){ stage, call, subject };
    list_append(&txn->deferred, entry);
}

void *txn_deferred_subject(const struct txn *txn, deferred_call *call)
{
    LIST_EACH (struct deferred, entry, &txn->deferred) {
        if (entry->call == call)
            return entry->subject;
    }
    return NULL;
}

static struct deferred *next_deferred(const struct txn *txn, enum op_stage ended)
{
    struct deferred *next = NULL;

    LIST_EACH (struct deferred, entry, &txn->deferred) {
        if (entry->call != NULL && entry->stage <= ended &&
            (next == NULL || entry->stage < next->stage))
            next = entry;
    }
    return next;
}

void txn_run_deferred(struct txn *txn, enum op_stage ended)
{
    /* A call may defer another. */
    for (struct deferred *entry; (entry = next_deferred(txn, ended)) != NULL;) {
        entry->call(txn, entry->subject);
        entry->call = NULL;
    }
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

uint64_t txn_wait_key(const char *kind, const char *tenant, const char *name)
{
    return hash_bytes(hash_bytes(hash_bytes(0, slice_of(kind)), slice_of(tenant)), slice_of(name));
}

void txn_signal(struct txn *txn, uint64_t wait_key, int64_t delay_ms)
{
    struct wait_signal *signal = map_get_id(&txn->signals_by_key, (int64_t)wait_key);

    if (signal == NULL) {
        signal = arena_alloc(txn->arena, sizeof *signal);
        *signal = (struct wait_signal){ wait_key, UNLIMITED };
        map_put_id(&txn->signals_by_key, (int64_t)wait_key, signal);
        list_append(&txn->signals, signal);
    }
    signal->delay_ms = min_i64(signal->delay_ms, delay_ms);
}

bool txn_may_wait(const struct txn *txn, const struct op *op)
{
    return !txn->is_stopping && !op->is_wait_ended && clock_steady_ms() < op->wait_until_ms;
}

void txn_wait(struct op *op, uint64_t wait_key, int64_t delay_ms)
{
    op->continuation =
        (struct op_continuation){ .kind = op->kind, .wait_key = wait_key, .delay_ms = delay_ms };
}

void txn_continue(struct op *op, const struct op_kind *kind)
{
    op->continuation = (struct op_continuation){ .kind = kind, .has_stored = true };
}

void txn_hand_over(struct op *op, const struct op_kind *kind)
{
    op->continuation = (struct op_continuation){ .kind = kind };
}

void txn_run_same_kind(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_at(ops, 0);

    if (first->kind->run_all != NULL) {
        first->kind->run_all(txn, ops);
        return;
    }
    LIST_EACH (struct op, op, ops)
        op->kind->run(txn, op);
}

void txn_run_in_order(struct txn *txn, const struct list *ops)
{
    struct list same_kind = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct op *first = list_first(same_kind);

        if (first != NULL && first->kind != op->kind) {
            txn_run_same_kind(txn, &same_kind);
            same_kind = list_in(txn->arena);
        }
        list_append(&same_kind, op);
    }
    if (same_kind.count > 0)
        txn_run_same_kind(txn, &same_kind);
}

static void read_time(struct txn *txn)
{
    txn->date_ms = db_date_ms(txn->db);
    if (calendar_read(txn->date_ms, &txn->now_ms))
        return;

    /* This connection's reading may be the stale one. */
    db_read_date(txn->db);
    txn->date_ms = db_date_ms(txn->db);
    txn->has_date_stepped = !calendar_read(txn->date_ms, &txn->now_ms);
    if (txn->has_date_stepped)
        txn_signal(txn, store_clock_wait_key(), 0);
}

void txn_begin(struct txn *txn, struct db *db, struct id_pool *id_pool)
{
    struct arena *arena = arena_new();

    db_begin(db);
    *txn = (struct txn){
        .db = db,
        .arena = arena,
        .id_pool = id_pool,
        .signals_by_key = map_in(arena),
        .signals = list_in(arena),
        .counters_by_name = map_in(arena),
        .counters = list_in(arena),
        .deferred = list_in(arena),
        .on_end = list_in(arena),
    };
    read_time(txn);
}

enum rc txn_commit(struct txn *txn, struct err *err)
{
    counters_write(txn);

    enum rc rc = db_commit(txn->db, err);

    txn->is_in_doubt = rc == RC_OUTCOME_UNKNOWN;
    if (rc == RC_OK)
        id_pool_refill(txn->id_pool, txn->ids);
    LIST_EACH (struct end_callback, entry, &txn->on_end)
        entry->call(entry->subject, rc == RC_OK);
    return rc;
}

void txn_fini(struct txn *txn)
{
    arena_free(txn->arena);
}
