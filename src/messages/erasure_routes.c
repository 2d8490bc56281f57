/* Erasing everything that is stored about one recipient. It works in slices, a commit for each, so
 * a call that fails half-way can be made again. */
#include "messages/routes.h"

#include "api/actions.h"
#include "base/json_write.h"
#include "jobs/mentions.h"
#include "jobs/prune.h"
#include "jobs/store.h"
#include "messages/follow.h"
#include "messages/recipient.h"
#include "messages/store.h"
#include "messages/suppressions.h"

struct progress {
    int64_t parcels;
    int64_t messages;
    int64_t events;
};

struct erasure {
    struct message_filter whose;
    const char *reason;
    bool keeps_suppression;
    struct progress committed;
    struct progress pending;
};

static void read_erasure(struct request *request, struct fields *body)
{
    struct erasure *erasure = request_new_input(request, sizeof *erasure);

    erasure->whose.tenant = request->caller->tenant;
    erasure->whose.recipient = route_read_recipient(request);
    erasure->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    erasure->keeps_suppression = fields_bool(body, "keep_suppression", false);
    request->op.weight = PRUNE_SLICE;
}

static int64_t erase_jobs(const struct messages *messages, struct txn *txn, struct db_args ids)
{
    struct list jobs = job_store_fetch(txn, ids, DB_LOCK);

    prune_erase(messages->jobs, txn, &jobs);
    return (int64_t)jobs.count;
}

static void finish(struct txn *txn, struct request *request, const struct erasure *erasure)
{
    const char *tenant = erasure->whose.tenant;
    const char *recipient = erasure->whose.recipient;
    const struct suppression *suppression = suppressions_find(txn, tenant, recipient, DB_LOCK);
    struct list spellings = recipient_spellings(txn->arena, recipient);
    struct buf *out = &request->op.reply;

    LIST_EACH (const char, spelling, &spellings) {
        tallies_erase(txn, tenant, spelling);
        alerts_erase(txn, follow_failures_cause(tenant, spelling));
    }
    if (suppression != NULL && !erasure->keeps_suppression)
        suppressions_delete(txn, suppression);
    route_record_about(txn, request, "erase", recipient, erasure->reason,
                       erasure->pending.messages);

    json_begin_object(out, NULL);
    json_put_int(out, "messages", erasure->pending.messages);
    json_put_int(out, "events", erasure->pending.events);
    json_put_int(out, "parcels", erasure->pending.parcels);
    json_put_bool(out, "suppressed", suppression != NULL && erasure->keeps_suppression);
    json_end_object(out);
}

static void run_erasure(struct txn *txn, struct op *op)
{
    const struct messages *messages = op->context;
    struct erasure *erasure = op->input;
    const struct message_filter *whose = &erasure->whose;
    struct list spellings = recipient_spellings(txn->arena, whose->recipient);
    int64_t parcel_count = 0;
    int64_t event_count = 0;

    erasure->pending = erasure->committed;
    txn_keep_on_commit(txn, &erasure->committed, &erasure->pending, sizeof erasure->pending);

    /* In this order, as a parcel can still make a message, and a message an event. */
    LIST_EACH (const char, spelling, &spellings)
        parcel_count += messages->erase_from_parcels(txn, whose->tenant, spelling, PRUNE_SLICE);

    int64_t message_count =
        erase_jobs(messages, txn, message_store_newest(txn, whose, PRUNE_SLICE));

    LIST_EACH (const char, spelling, &spellings)
        event_count +=
            erase_jobs(messages, txn, mentions_find(txn, whose->tenant, spelling, PRUNE_SLICE));

    erasure->pending.parcels += parcel_count;
    erasure->pending.messages += message_count;
    erasure->pending.events += event_count;
    if (parcel_count > 0 || message_count > 0 || event_count > 0)
        txn_continue(op, op->kind);
    else
        finish(txn, request_of(op), erasure);
}

static const struct op_kind erasure_kind = { .run = run_erasure };

static const struct route routes[] = {
    { "DELETE", "/v1/recipients/{to}", ROLE_ADMIN, .read = read_erasure, .kind = &erasure_kind },
};

const struct routes erasure_routes = { routes, COUNT_OF(routes) };
