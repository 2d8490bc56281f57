/* A restored store has forgotten what was done after its backup. Before any work starts, each
 * feature stops what it might otherwise do a second time. Nodes that start together take turns. */
#include "base/clock.h"
#include "core/alerts/alerts.h"
#include "server/server.h"

#define NOTICE_LASTS_MS (7 * DAY_MS)

struct securing {
    size_t feature_index;
    struct restore_cursor cursor;
    struct restore_mark mark;
    bool is_done;
};

static const char *describe(struct arena *arena, const struct restore_mark *mark)
{
    const int64_t *counts = mark->counts;

    return arena_printf(
        arena,
        "The store was restored from a backup. All that happened from %s to %s is lost, including "
        "opt-outs, erasures and changes to accounts, so repeat those. The restore left these for "
        "a person to decide: %" PRId64 " unknown messages, %" PRId64 " held promotions, %" PRId64
        " paused campaigns, %" PRId64 " rejected records and %" PRId64 " frozen red packets.",
        time_text(arena, mark->lost_from), time_text(arena, mark->lost_until),
        counts[UNDECIDED_MESSAGES], counts[UNDECIDED_PROMOTIONS], counts[UNDECIDED_CAMPAIGNS],
        counts[UNDECIDED_RECORDS], counts[UNDECIDED_PACKETS]);
}

static void finish(const struct node *node, struct txn *txn, struct restore_mark *mark)
{
    mark->lost_until = txn->date_ms;

    struct alert_draft draft = {
        .cause = { NULL, "restored", time_text(txn->arena, mark->lost_until) },
        .subject = "store",
        .detail = describe(txn->arena, mark),
        .lasts_ms = NOTICE_LASTS_MS,
    };

    alerts_raise(node->alerts, txn, draft);
}

static void secure_slice(const struct node *node, struct txn *txn, struct securing *securing)
{
    for (; securing->feature_index < node->features.count; securing->feature_index++) {
        const struct feature_state *state = list_at(&node->features, securing->feature_index);

        if (state->feature->secure_restored == NULL)
            continue;
        if (!state->feature->secure_restored(state->self, txn, &securing->cursor,
                                             &securing->mark)) {
            securing->cursor = (struct restore_cursor){ 0 };
            securing->feature_index++;
        }
        return;
    }
    finish(node, txn, &securing->mark);
}

static void run_slice(struct txn *txn, struct op *op)
{
    struct securing *committed = INPUT_OF(securing, op);
    struct securing *securing = arena_alloc(txn->arena, sizeof *securing);
    const struct restore_mark *mark = restore_mark_read(txn->db, txn->arena, DB_LOCK);

    *securing = *committed;
    securing->is_done = mark == NULL || mark->lost_until != 0;
    if (mark != NULL)
        securing->mark = *mark;
    if (!securing->is_done) {
        secure_slice(op->context, txn, securing);
        restore_mark_write(txn->db, txn->arena, &securing->mark);
    }
    txn_copy_on_commit(txn, committed, securing, sizeof *securing);
}

enum rc server_secure_restored(struct server *server, struct err *err)
{
    static const struct op_kind kind = { .stage = STAGE_BATCHES, .run = run_slice };
    struct node *node = server->node;
    struct securing securing = { 0 };

    while (!securing.is_done) {
        struct op op = { .kind = &kind, .context = node, OP_INPUT(securing, &securing) };

        /* Another node may hold the mark for as long as it takes. */
        if (engine_call(node->engine, &op) != RC_OK && op.err.rc != RC_CONTENDED) {
            *err = op.err;
            return err_wrap(err, "cannot prepare the store");
        }
    }

    node->restore = securing.mark;
    if (clock_wall_ms() < node->restore.lost_until + NOTICE_LASTS_MS)
        server->system.restore_notice = describe(node->arena, &node->restore);
    return RC_OK;
}
