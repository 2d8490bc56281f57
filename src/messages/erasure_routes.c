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
#include "messages/traces.h"

#define MOST_SEARCHES 8

struct progress {
    int64_t parcels;
    int64_t messages;
    int64_t events;
    size_t searches_done;
    struct trace_cursor cursors[MOST_SEARCHES];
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

static void put_traces(struct buf *out, const struct list *searches,
                       const struct trace_cursor *cursors)
{
    for (size_t i = 0; i < searches->count; i++) {
        const struct trace_search *search = searches->items[i];

        json_put_int(out, search->what, cursors[i].erased);
    }

    json_begin_array(out, "kept");
    for (size_t i = 0; i < searches->count; i++) {
        const struct trace_search *search = searches->items[i];

        if (cursors[i].kept == 0)
            continue;
        json_begin_object(out, NULL);
        json_put_text(out, "what", search->what);
        json_put_int(out, "count", cursors[i].kept);
        json_put_text(out, "why", search->why_kept);
        json_end_object(out);
    }
    json_end_array(out);
}

/* False once every search has ended. */
static bool search_on(const struct messages *messages, struct txn *txn, struct erasure *erasure)
{
    struct progress *progress = &erasure->pending;
    struct person person = { erasure->whose.tenant, erasure->whose.recipient,
                             messages->settings->default_country };

    REQUIRE(messages->trace_searches.count <= MOST_SEARCHES);
    for (; progress->searches_done < messages->trace_searches.count; progress->searches_done++) {
        const struct trace_search *search = messages->trace_searches.items[progress->searches_done];

        if (search->step(search->context, txn, &person,
                         &progress->cursors[progress->searches_done]))
            return true;
    }
    return false;
}

static void finish(struct txn *txn, struct request *request, const struct erasure *erasure)
{
    const struct messages *messages = request->op.context;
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
    put_traces(out, &messages->trace_searches, erasure->pending.cursors);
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
    if (parcel_count > 0 || message_count > 0 || event_count > 0 ||
        search_on(messages, txn, erasure))
        txn_continue(op, op->kind);
    else
        finish(txn, request_of(op), erasure);
}

const struct route erasure_routes[] = {
    { "DELETE", "/v1/recipients/{to}", MAY_ERASE, .read = read_erasure,
      .kind = OP_WRITE(run_erasure) },
    { 0 },
};
