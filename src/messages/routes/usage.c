/* These routes show what texts have cost, and count the segments of a text. */
#include "messages/routes/routes.h"

#include "base/sheet/sheet.h"
#include "base/text/text.h"
#include "messages/cost/days.h"
#include "messages/cost/prices.h"
#include "messages/cost/segments.h"
#include "messages/usage/budget_check.h"

static void read_usage(struct request *request, struct fields *fields)
{
    const char *zone = AS_FEATURE(messages, request->op.context)->settings->timezone;
    struct usage_query *query = NEW_INPUT(usage_query, request);

    query->tenant = request->caller->tenant;
    query->by =
        fields_choice(fields, "by", usage_grouping_names, USAGE_GROUPING_COUNT, USAGE_BY_DAY);
    query->first_day = day_read(fields, "from", zone);
    query->last_day = day_read(fields, "to", zone);
    if (query->last_day != NO_DAY && query->first_day > query->last_day)
        fields_refuse(fields, "from", "must not be after \"to\"");
}

/* By default it runs from the first of the month until today. */
static struct usage_query query_of(const struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    struct usage_query query = *INPUT_OF(usage_query, op);

    if (query.last_day == NO_DAY)
        query.last_day = day_at(messages->settings->timezone, txn->date_ms);
    if (query.first_day == NO_DAY)
        query.first_day = first_day_of_month(query.last_day);
    return query;
}

static void put_usage(struct buf *out, struct usage usage)
{
    json_put_int(out, "count", usage.count);
    json_put_int(out, "segments", usage.segments);
    json_put_real(out, "cost", fen_of(usage.millifen));
}

static void put_budgets(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    struct budget_check check = budget_check_open(messages, txn, request_of(op)->caller->tenant);
    struct buf *out = &op->reply;

    json_begin_array(out, "budgets");
    LIST_EACH (struct budget, budget, &messages->settings->budgets) {
        json_begin_object(out, NULL);
        json_put_text(out, "kind", budget_kind_name(budget));
        json_put_text(out, "per", budget_period_names[budget->per]);
        json_put_int(out, "max", budget->max_fen);
        json_put_real(out, "spent", fen_of(budget_spent(budget, &check.spending)));
        json_put_date(out, "renews_at", txn->date_ms + budget_renews_in_ms(&check, budget));
        json_end_object(out);
    }
    json_end_array(out);
}

static void run_usage(struct txn *txn, struct op *op)
{
    struct usage_query query = query_of(txn, op);
    struct list items = usage_list(txn, query);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "from", day_text(txn->arena, query.first_day));
    json_put_text(out, "to", day_text(txn->arena, query.last_day));
    json_put_text(out, "timezone", AS_FEATURE(messages, op->context)->settings->timezone);
    json_begin_array(out, "items");
    LIST_EACH (struct usage_item, item, &items) {
        json_begin_object(out, NULL);
        json_put_text(out, usage_grouping_names[query.by], item->subject);
        put_usage(out, item->usage);
        json_end_object(out);
    }
    json_end_array(out);

    query.by = USAGE_BY_KIND; /* it has the fewest rows */
    json_begin_object(out, "total");
    put_usage(out, usage_total(txn, query));
    json_end_object(out);
    put_budgets(txn, op);
    json_end_object(out);
}

static void run_export(struct txn *txn, struct op *op)
{
    struct usage_query query = query_of(txn, op);
    struct list items = usage_list(txn, query);

    buf_printf(&op->reply, SHEET_BYTE_ORDER_MARK "%s,count,segments,cost\r\n",
               usage_grouping_names[query.by]);
    LIST_EACH (struct usage_item, item, &items) {
        sheet_put_cell(&op->reply, text_or(item->subject, ""));
        buf_printf(&op->reply, "%" PRId64 ",%" PRId64 ",%.15g\r\n", item->usage.count,
                   item->usage.segments, fen_of(item->usage.millifen));
    }
}

static void put_segments(struct buf *out, const char *name, struct segments segments)
{
    json_begin_object(out, name);
    json_put_int(out, "segments", segments.count);
    json_put_int(out, "length", segments.length);
    json_put_text(out, "encoding", segments.is_gsm ? "gsm7" : "ucs2");
    json_end_object(out);
}

static void answer_segments(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const char *text = text_or(fields_text(body, "text", MESSAGE_MAX_TEXT), "");
    const struct provider *first = list_first(message_settings_providers(
        messages->settings, request->arena, request->caller->tenant, DEFAULT_CHANNEL));
    const char *signature = first == NULL ? NULL : first->signature;
    struct buf *out = &request->op.reply;

    json_begin_object(out, NULL);
    json_put_text(out, "signature", signature);
    put_segments(out, "mainland", segments_in_mainland(request->arena, text, signature));
    put_segments(out, "abroad", segments_abroad(text));
    json_end_object(out);
}

const struct route usage_routes[] = {
    { "GET", "/v1/usage", MAY_READ_MARKETING, .read = read_usage, .kind = OP_READ(run_usage) },
    { "GET", "/v1/usage.csv", MAY_READ_MARKETING, .read = read_usage, .kind = OP_READ(run_export),
      .content_type = SHEET_CONTENT_TYPE },
    { "POST", "/v1/messages/segments", MAY_CAMPAIGN, .read = answer_segments },
    { 0 },
};
