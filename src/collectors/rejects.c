#include "collectors/rejects.h"

#include "api/actions.h"
#include "api/page.h"
#include "base/crypto.h"
#include "base/json_write.h"
#include "base/text.h"
#include "engine/counters.h"

#define REJECT_COUNTS "rejects"
#define BY_OWNER DB_BY_INDEX("bida_rejects_by_owner")
#define SLICE 50
#define MOST_IDS 1000

struct listing {
    struct shelf shelf;
    struct page_request page;
};

struct progress {
    int64_t started_at;
    int64_t after_id;
    int64_t count;
};

struct order {
    struct shelf shelf;
    reject_taker *take;
    const void *subject;
    const char *reason;
    bool has_ids;
    struct map ids;
    struct progress committed;
    struct progress pending;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct reject, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct reject, owner, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, rejected_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct reject, error, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, method, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, path, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct reject, data, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_rejects", struct reject, columns);

static const char *owner_of(struct arena *arena, struct shelf shelf)
{
    return arena_printf(arena, "%s %s", shelf.tenant, shelf.subject);
}

static struct alert_cause cause_of(struct shelf shelf)
{
    return (struct alert_cause){ shelf.tenant, "rejects", shelf.subject };
}

static void count(struct txn *txn, struct shelf shelf, int64_t change)
{
    counters_change(txn, REJECT_COUNTS, shelf.tenant, shelf.subject)->of[0] += change;
}

struct shelf rejects_of_collector(struct arena *arena, const struct collector *collector)
{
    return (struct shelf){ collector->tenant,
                           arena_printf(arena, "collectors/%s", collector->name) };
}

struct reject *reject_new(struct txn *txn, struct slice data, const char *error)
{
    struct reject *reject = arena_alloc(txn->arena, sizeof *reject);

    *reject = (struct reject){
        .id = txn_new_id(txn),
        .rejected_at = txn->now_ms,
        .error = text_excerpt(txn->arena, slice_of(error), JOB_MAX_ERROR),
        .data = { data.data != NULL ? data.data : "", min_size(data.size, REJECT_MAX_SIZE) },
    };
    return reject;
}

void rejects_add(const struct alerts *alerts, struct txn *txn, struct shelf shelf,
                 const struct list *rejects)
{
    if (rejects->count == 0)
        return;

    const char *owner = owner_of(txn->arena, shelf);

    /* An error may quote the data, so the alert has none. */
    struct alarm alarm = {
        .cause = cause_of(shelf),
        .subject = shelf.subject,
        .detail =
            arena_printf(txn->arena, "%s has rejects, which wait for a person: GET /v1/%s/rejects",
                         shelf.subject, shelf.subject),
        .lasts_ms = DAY_MS,
    };

    LIST_EACH (struct reject, reject, rejects)
        reject->owner = owner;
    db_write(txn->db, &table, DB_INSERT, rejects);
    count(txn, shelf, (int64_t)rejects->count);
    alerts_raise(alerts, txn, alarm);
}

int64_t rejects_count(struct txn *txn, struct shelf shelf)
{
    return counters_read(txn, REJECT_COUNTS, shelf.tenant, shelf.subject).of[0];
}

struct viewing {
    struct txn *txn;
    bool is_masked;
};

static void put_reject(void *context, int64_t id, struct buf *out)
{
    const struct viewing *viewing = context;
    struct arena *arena = viewing->txn->arena;
    const struct reject *reject =
        list_first(db_fetch(viewing->txn->db, arena, &table, DB_ARGS(db_int(id)), DB_NO_LOCK));

    if (reject == NULL)
        return;

    struct slice data = viewing->is_masked ? NO_SLICE : reject->data;
    struct slice json = json_or_absent(data);

    json_begin_object(out, NULL);
    json_put_id(out, "id", reject->id);
    json_put_time(out, "rejected_at", reject->rejected_at);
    json_put_text(out, "error",
                  viewing->is_masked ? text_mask_contacts(arena, reject->error) : reject->error);
    json_put_text(out, "method", reject->method);
    json_put_text(out, "path",
                  viewing->is_masked ? text_mask_phones(arena, reject->path) : reject->path);
    if (json.data != NULL)
        json_put_raw(out, "data", json);
    else
        json_put_string(out, "data", data);
    json_put_text(out, "data_base64",
                  json.data == NULL && data.data != NULL ? base64_encode(arena, data) : NULL);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct listing *asked = op->input;
    struct viewing viewing = { txn, caller_is_masked(request_of(op)->caller) };
    struct page page = page_start(txn, asked->page);
    struct page_query query = page_query_by(txn, table.name, BY_OWNER, "owner",
                                            db_text(owner_of(txn->arena, asked->shelf)));

    page_collect(txn, &page, &query);
    page_write(&page, &op->reply, put_reject, &viewing);
}

void rejects_read_list(struct request *request, struct fields *query, struct shelf shelf)
{
    static const struct op_kind kind = { .run = run_list, .reads_only = true };
    struct listing *asked = request_new_input(request, sizeof *asked);

    *asked = (struct listing){ shelf, page_read(query) };
    request->op.kind = &kind;
}

static void keep_progress(void *subject, bool committed)
{
    struct order *order = subject;

    if (committed)
        order->committed = order->pending;
}

static void finish(struct txn *txn, struct op *op, const struct order *order)
{
    struct action action =
        action_by(txn, request_of(op), order->take != NULL ? "retry" : "dismiss", order->reason);
    int64_t left = rejects_count(txn, order->shelf);

    action.subject = arena_printf(txn->arena, "%s/rejects", order->shelf.subject);
    action.affected = order->pending.count;
    actions_record(txn, action);
    if (left == 0)
        alerts_resolve(txn, cause_of(order->shelf));

    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "count", order->pending.count);
    json_put_int(&op->reply, "left", left);
    json_end_object(&op->reply);
}

/* Locks the next few that the order covers. What is rejected while it runs is not among them. */
static struct list lock_next(struct txn *txn, struct order *order, bool *has_more)
{
    struct db_args ids = db_query_ids(
        txn->db, txn->arena,
        "SELECT id FROM bida_rejects " BY_OWNER
        "WHERE owner = ? AND {last_id} > ? AND rejected_at <= ? ORDER BY {last_id} LIMIT ?",
        DB_ARGS(db_text(owner_of(txn->arena, order->shelf)), db_int(order->pending.after_id),
                db_int(order->pending.started_at), db_int(SLICE)));
    struct db_args chosen = db_args_in(txn->arena, ids.count);

    for (size_t i = 0; i < ids.count; i++) {
        order->pending.after_id = ids.values[i].integer;
        if (!order->has_ids || map_get_id(&order->ids, ids.values[i].integer) != NULL)
            db_args_add(&chosen, ids.values[i]);
    }
    *has_more = ids.count == SLICE;
    return db_fetch(txn->db, txn->arena, &table, chosen, DB_LOCK);
}

static void run_order(struct txn *txn, struct op *op)
{
    struct order *order = op->input;
    bool has_more;

    order->pending = order->committed;
    if (order->pending.started_at == 0)
        order->pending.started_at = txn->now_ms;
    txn_on_end(txn, keep_progress, order);

    struct list rejects = lock_next(txn, order, &has_more);

    if (order->take != NULL && rejects.count > 0)
        rejects = order->take(op->context, order->subject, txn, &rejects);
    db_write(txn->db, &table, DB_DELETE, &rejects);
    count(txn, order->shelf, -(int64_t)rejects.count);
    order->pending.count += (int64_t)rejects.count;

    if (has_more)
        txn_continue(op, op->kind);
    else
        finish(txn, op, order);
}

void rejects_read_order(struct request *request, struct fields *body, struct shelf shelf,
                        reject_taker *take, const void *subject)
{
    static const struct op_kind kind = { .run = run_order };
    struct order *order = request_new_input(request, sizeof *order);
    struct list ids = fields_texts(body, "ids", MOST_IDS);

    *order = (struct order){
        .shelf = shelf,
        .take = take,
        .subject = subject,
        .reason = fields_text(body, "reason", REASON_MAX_SIZE),
        .has_ids = fields_has(body, "ids"),
        .ids = map_in(request->arena),
    };
    LIST_EACH (const char, id, &ids)
        map_put_id(&order->ids, request_parse_id(id), id);
    request->op.kind = &kind;
    request->op.weight = SLICE;
}
