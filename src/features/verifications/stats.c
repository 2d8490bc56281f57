#include "base/json/write.h"
#include "base/text/text.h"
#include "core/jobs/store/job_store.h"
#include "features/verifications/verifications.h"
#include "messages/channels/phone.h"

/* The alert comes once this many codes have ended unused within two hours, and fewer than one in
 * ten was approved. Customers approve about four in five, and a script approves none. */
#define MANY_UNUSED 50
#define UNUSED_FOR_EACH_APPROVAL 9

#define USUAL_SPAN_MS (7 * DAY_MS)

/* UNUSED counts at the hour in which a code has ended, and the rest at that of its message. */
enum figure {
    SENT,
    APPROVED,
    UNUSED,
    DELIVERED,
    DELIVERY_MS,
    FIGURE_COUNT,
};

/* Each connection adds to rows of its own slot, so none waits for another. */
struct row {
    const char *tenant;
    int64_t hour_number;
    const char *country; /* These two are empty where there is none. */
    const char *provider;
    int slot;
    int64_t figures[FIGURE_COUNT];
};

static const struct db_column columns[] = {
    DB_COLUMN(struct row, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, hour_number, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct row, country, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, provider, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN_AS("sent", struct row, figures[SENT], FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("approved", struct row, figures[APPROVED], FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("unused", struct row, figures[UNUSED], FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("delivered", struct row, figures[DELIVERED], FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("delivery_ms", struct row, figures[DELIVERY_MS], FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_code_stats", struct row, columns);

struct changes {
    struct map by_name;
    struct list rows;
};

static void write_changes(struct txn *txn, void *subject)
{
    const struct changes *changes = subject;

    db_write(txn->db, &table, DB_INSERT_OR_ADD, &changes->rows);
}

/* Returns this transaction's changes to a row's figures, for the caller to add to. */
static int64_t *figures_of(struct txn *txn, struct row key)
{
    struct changes *changes = txn_deferred_subject(txn, write_changes);
    const char *name = arena_printf(txn->arena, "%s %" PRId64 " %s %s", key.tenant, key.hour_number,
                                    key.country, key.provider);

    if (changes == NULL) {
        changes = arena_alloc(txn->arena, sizeof *changes);
        *changes = (struct changes){ map_in(txn->arena), list_in(txn->arena) };
        txn_defer(txn, STAGE_WATCH, write_changes, changes);
    }

    struct row *row = map_get(&changes->by_name, slice_of(name));

    if (row == NULL) {
        row = arena_alloc(txn->arena, sizeof *row);
        *row = key;
        row->slot = db_slot(txn->db);
        map_put(&changes->by_name, slice_of(name), row);
        list_append(&changes->rows, row);
    }
    return row->figures;
}

static struct row key_of(const struct job *job, const char *country)
{
    return (struct row){
        .tenant = job->tenant,
        .hour_number = job->created_at / HOUR_MS,
        .country = country,
        .provider = text_or(job->provider, ""),
    };
}

void code_stats_note_message(struct txn *txn, const struct message *message)
{
    if (!message_was_accepted(message->state))
        return;

    const char *country =
        channel_of(message)->has_phone_numbers ? phone_country(txn->arena, message->recipient) : "";
    int64_t *figures = figures_of(txn, key_of(message->job, country));

    if (!message_was_accepted(message->original->state))
        figures[SENT]++;
    if (message->state == MESSAGE_DELIVERED) {
        figures[DELIVERED]++;
        figures[DELIVERY_MS] += max_i64(0, message->receipt_at - message->job->created_at);
    }
}

void code_stats_note_approvals(struct txn *txn, const struct list *approved)
{
    struct db_args ids = db_args_in(txn->arena, approved->count);

    LIST_EACH (struct verification, verification, approved)
        db_args_add(&ids, db_int(verification->message_id));

    struct list jobs = job_store_fetch(txn, ids, DB_NO_LOCK);
    struct map by_id = map_by_id(&jobs);

    LIST_EACH (struct verification, verification, approved) {
        const struct job *job = map_get_id(&by_id, verification->message_id);

        if (job != NULL)
            figures_of(txn, key_of(job, verification->country))[APPROVED]++;
    }
}

void code_stats_note_end(struct txn *txn, const struct verification *verification)
{
    struct row key = {
        .tenant = verification->tenant,
        .hour_number = txn->now_ms / HOUR_MS,
        .country = verification->country,
        .provider = "",
    };

    if (verification->id != 0 && verification->approved_at == 0)
        figures_of(txn, key)[UNUSED]++;
}

struct stats_query {
    const char *tenant;
    const char *by; /* It is the name of a column. */
    int64_t since_ms;
};

/* Each row has its sums in the order of enum figure, and then the value of `by`. */
static struct list query_sums(struct txn *txn, struct stats_query query)
{
    const char *sql = arena_printf(
        txn->arena,
        "SELECT SUM(sent){sum}, SUM(approved){sum}, SUM(unused){sum}, SUM(delivered){sum},"
        " SUM(delivery_ms){sum}, %s FROM bida_code_stats WHERE tenant = ? AND hour_number >= ?"
        " GROUP BY %s ORDER BY 1 DESC, %s",
        query.by, query.by, query.by);

    return db_query(txn->db, txn->arena, sql,
                    DB_ARGS(db_text(query.tenant), db_int(query.since_ms / HOUR_MS)));
}

static bool is_suspicious(int64_t unused, int64_t approved)
{
    return unused >= MANY_UNUSED && unused > approved * UNUSED_FOR_EACH_APPROVAL;
}

/* Each country is weighed apart too, or real customers at home would hide a fraud abroad. */
void code_stats_watch(const struct alerts *alerts, struct txn *txn, const char *tenant)
{
    struct list countries =
        query_sums(txn, (struct stats_query){ tenant, "country", txn->now_ms - HOUR_MS });
    struct alert_draft draft = {
        .cause = { tenant, "codes_unused", "" },
        .subject = "verifications",
        .detail =
            "Many login codes have been sent, and almost none was entered. Either a script is "
            "asking for them, or they are not arriving.",
    };
    int64_t unused = 0;
    int64_t approved = 0;
    bool is_any_suspicious = false;

    LIST_EACH (struct db_value, sums, &countries) {
        unused += sums[UNUSED].integer;
        approved += sums[APPROVED].integer;
        is_any_suspicious |= is_suspicious(sums[UNUSED].integer, sums[APPROVED].integer);
    }
    if (is_any_suspicious || is_suspicious(unused, approved))
        alerts_raise(alerts, txn, draft);
    else
        alerts_resolve(txn, draft.cause);
}

size_t code_stats_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(
        txn->db, txn->arena, &table, "WHERE hour_number < ? ORDER BY hour_number LIMIT ?",
        DB_ARGS(db_int((txn->now_ms - CODE_STATS_KEPT_MS) / HOUR_MS), db_int((int64_t)limit)));
}

static void read_stats(struct request *request, struct fields *fields)
{
    static const char *const groupings[] = { "provider", "country" };
    struct stats_query *query = NEW_INPUT(stats_query, request);

    query->tenant = request->caller->tenant;
    query->by = groupings[fields_choice(fields, "by", groupings, COUNT_OF(groupings), 0)];
    query->since_ms = fields_past_time(fields, "since");
}

static void put_item(struct buf *out, const char *by, const struct db_value *sums)
{
    struct slice value = sums[FIGURE_COUNT].bytes;
    int64_t delivered = sums[DELIVERED].integer;

    json_begin_object(out, NULL);
    json_put_string(out, by, value.size == 0 ? NO_SLICE : value);
    json_put_int(out, "sent", sums[SENT].integer);
    json_put_int(out, "approved", sums[APPROVED].integer);
    json_put_int(out, "delivered", delivered);
    if (delivered == 0)
        json_put_raw(out, "mean_delivery_ms", NO_SLICE);
    else
        json_put_int(out, "mean_delivery_ms", sums[DELIVERY_MS].integer / delivered);
    json_end_object(out);
}

static void run_stats(struct txn *txn, struct op *op)
{
    struct stats_query query = *INPUT_OF(stats_query, op);

    if (query.since_ms == 0)
        query.since_ms = txn->now_ms - USUAL_SPAN_MS;

    struct list rows = query_sums(txn, query);

    page_begin(&op->reply);
    LIST_EACH (struct db_value, sums, &rows) {
        if (sums[SENT].integer > 0 || sums[APPROVED].integer > 0)
            put_item(&op->reply, query.by, sums);
    }
    page_end(&op->reply, NULL);
}

const struct route code_stats_routes[] = {
    { "GET", "/v1/verifications/stats", MAY_READ, .read = read_stats, .kind = OP_READ(run_stats) },
    { 0 },
};
