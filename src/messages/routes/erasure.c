/* Erasing everything that is stored about one recipient. It works in slices, a commit for each, so
 * a call that fails half-way can be made again. */
#include "messages/routes/routes.h"

#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/jobs/maintenance.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"

#define MOST_ERASERS 24

struct progress {
    size_t steps_done;
    struct erasure_cursor cursors[MOST_ERASERS];
};

/* An eraser, with the feature that it belongs to. */
struct step {
    const struct eraser *eraser;
    void *self;
};

struct erasure {
    const char *recipient;
    const char *reason;
    bool keeps_suppression;
    struct step steps[MOST_ERASERS];
    size_t step_count;
    struct progress committed;
    struct progress pending;
};

static void read_erasure(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const struct list *features = &messages->node->features;
    struct erasure *erasure = NEW_INPUT(erasure, request);

    erasure->recipient = route_read_recipient(request);
    erasure->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    erasure->keeps_suppression = fields_bool(body, "keep_suppression", false);
    request->op.weight = PRUNE_SLICE;

    for (size_t i = features->count; i > 0; i--) {
        const struct feature_state *state = list_at(features, i - 1);

        for (const struct eraser *eraser = state->feature->erasers;
             eraser != NULL && eraser->what != NULL; eraser++) {
            REQUIRE(erasure->step_count < MOST_ERASERS);
            erasure->steps[erasure->step_count++] = (struct step){ eraser, state->self };
        }
    }
}

static void put_counts(struct buf *out, const struct erasure *erasure)
{
    const struct erasure_cursor *cursors = erasure->pending.cursors;

    for (size_t i = 0; i < erasure->step_count; i++)
        json_put_int(out, erasure->steps[i].eraser->what, cursors[i].erased);

    json_begin_array(out, "kept");
    for (size_t i = 0; i < erasure->step_count; i++) {
        if (cursors[i].kept == 0)
            continue;
        json_begin_object(out, NULL);
        json_put_text(out, "what", erasure->steps[i].eraser->what);
        json_put_int(out, "count", cursors[i].kept);
        json_put_text(out, "why", erasure->steps[i].eraser->why_kept);
        json_end_object(out);
    }
    json_end_array(out);
}

static void finish(struct txn *txn, struct request *request, const struct erasure *erasure,
                   const struct person *person)
{
    const struct suppression *suppression =
        suppressions_find(txn, person->tenant, person->recipient, DB_LOCK);
    struct buf *out = &request->op.reply;

    LIST_EACH (const char, spelling, &person->spellings) {
        window_counters_erase(txn, person->tenant, spelling);
        alerts_erase(txn, state_sync_failures_cause(person->tenant, spelling));
    }
    if (suppression != NULL && !erasure->keeps_suppression)
        suppressions_delete(txn, suppression);

    json_begin_object(out, NULL);
    put_counts(out, erasure);
    json_put_bool(out, "suppressed", suppression != NULL && erasure->keeps_suppression);
    json_end_object(out);
    route_record_about(txn, request, "erase", person->recipient, erasure->reason,
                       json_find_int(txn->arena, buf_slice(out), "/messages"));
}

static void run_erasure(struct txn *txn, struct op *op)
{
    struct erasure *erasure = INPUT_OF(erasure, op);
    struct progress *progress = &erasure->pending;
    struct person person =
        person_of(op->context, txn->arena, request_of(op)->caller->tenant, erasure->recipient);

    *progress = erasure->committed;
    txn_keep_on_commit(txn, &erasure->committed, progress, sizeof *progress);
    for (; progress->steps_done < erasure->step_count; progress->steps_done++) {
        const struct step *step = &erasure->steps[progress->steps_done];

        if (step->eraser->step(step->self, txn, &person,
                               &progress->cursors[progress->steps_done])) {
            txn_continue(op, op->kind);
            return;
        }
    }
    finish(txn, request_of(op), erasure, &person);
}

const struct route erasure_routes[] = {
    { "DELETE", "/v1/recipients/{to}", MAY_ERASE, .read = read_erasure,
      .kind = OP_WRITE(run_erasure) },
    { 0 },
};
