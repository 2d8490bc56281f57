/* These routes tell what became of a list's rows. */
#include "base/json/write.h"
#include "base/language/translate.h"
#include "base/text/text.h"
#include "core/api/customer_errors.h"
#include "core/api/download.h"
#include "core/api/submitter.h"
#include "features/campaigns/campaigns.h"

/* A cursor is a row's position: this many for each part before its own, and its index in that. */
#define POSITIONS_PER_PART (PART_MAX_ROWS + 1)

struct left_out_request {
    int64_t position;
    size_t limit;
};

static void read_left_out(struct request *request, struct fields *query)
{
    struct left_out_request *input = NEW_INPUT(left_out_request, request);

    input->limit = (size_t)fields_int(query, "limit", 1, PAGE_MAX_LIMIT, PAGE_DEFAULT_LIMIT);
    input->position = fields_int(query, "cursor", 0, INT64_MAX, 0);
}

static void put_left_out(struct buf *out, const struct campaign_row *row)
{
    json_begin_object(out, NULL);
    json_put_int(out, "line", row->line);
    json_put_text(out, "to", row_shown_recipient(out->arena, row));
    json_put_text(out, "outcome", row_outcome_names[row->outcome]);
    json_put_text(out, "reason", row->reason);
    json_end_object(out);
}

/* Returns the position of the first row that does not fit on the page, or 0. */
static int64_t put_page(struct txn *txn, struct op *op, int64_t campaign_id)
{
    const struct left_out_request *input = INPUT_OF(left_out_request, op);
    int64_t from = input->position / POSITIONS_PER_PART;
    size_t count = 0;

    for (const struct campaign_part *part;
         (part = part_store_next(txn, campaign_id, from, PART_WITH_LEFT_OUT)) != NULL;
         from = part->part + 1) {
        int64_t position = part->part * POSITIONS_PER_PART;
        struct list rows = part_unpack(arena_new(), part);

        LIST_EACH (struct campaign_row, row, &rows) {
            if (++position < input->position || row->outcome == ROW_RECIPIENT)
                continue;
            if (count++ == input->limit)
                break;
            put_left_out(&op->reply, row);
        }
        arena_free(rows.arena);
        if (count > input->limit)
            return position;
    }
    return 0;
}

static void run_left_out(struct txn *txn, struct op *op)
{
    const struct campaign *campaign =
        route_find_campaign(txn, request_of(op), DB_NO_LOCK, &op->err);

    if (campaign == NULL)
        return;
    page_begin(&op->reply);
    page_end_at(&op->reply, put_page(txn, op, campaign->id));
}

struct report {
    const struct request *request;
    bool is_chinese;
    int64_t part;
    struct list lines; /* Each is a list of cells. */
    bool has_more;
};

/* This is what has become of a row. */
struct fate {
    const char *outcome;
    const char *reason; /* It may be NULL. */
    int64_t message_id;
};

static void read_report(struct request *request, struct fields *query)
{
    static const char *const languages[] = { "en", "zh" };
    struct report *report = NEW_INPUT(report, request);

    report->request = request;
    report->is_chinese = fields_choice(query, "lang", languages, COUNT_OF(languages),
                                       customer_reads_chinese(request)) == 1;
}

static const char *said(const struct report *report, const char *text)
{
    struct arena *arena = report->lines.arena;

    return report->is_chinese ? translate_to_chinese(arena, text) : arena_strdup(arena, text);
}

static struct list *add_line(struct report *report)
{
    struct list *cells = arena_alloc(report->lines.arena, sizeof *cells);

    *cells = list_in(report->lines.arena);
    list_append(&report->lines, cells);
    return cells;
}

static void add_header(struct report *report, const struct campaign *campaign)
{
    static const char *const names[] = { "line", "recipient", "outcome", "reason", "message" };
    struct list *cells = add_line(report);

    for (size_t i = 0; i < COUNT_OF(names); i++)
        list_append(cells, said(report, names[i]));
    LIST_EACH (const char, field, &campaign->fields)
        list_append(cells, arena_strdup(cells->arena, field));
}

static void add_row(struct report *report, const struct campaign_row *row, struct fate fate)
{
    struct list *cells = add_line(report);
    struct arena *arena = cells->arena;

    list_append(cells, arena_printf(arena, "%" PRId64, row->line));
    list_append(cells, arena_strdup(arena, row_shown_recipient(arena, row)));
    list_append(cells, said(report, fate.outcome));
    list_append(cells, said(report, text_or(fate.reason, "")));

    /* A spreadsheet would round an id of 16 digits, if it looked like a number. */
    list_append(cells,
                fate.message_id == 0 ? "" : arena_printf(arena, "#%" PRId64, fate.message_id));
    LIST_EACH (const char, value, &row->values)
        list_append(cells, arena_strdup(arena, value));
}

static struct fate fate_of_message(const struct earlier_message *own)
{
    const struct message *message = own->message;
    struct fate fate = { earlier_message_state(own), NULL, own->key->record_id };

    if (message == NULL)
        return fate;
    if (member_is_suppressed(message->job))
        fate.outcome = row_outcome_names[ROW_SUPPRESSED];
    fate.reason =
        message_was_accepted(message->state) ? message->receipt_error : message->job->error;
    return fate;
}

/* `is_stored` says whether the feeder has come past the row. */
static struct fate fate_of(const struct campaign *campaign, const struct row_message *item,
                           bool is_stored)
{
    const struct campaign_row *row = item->row;

    if (!is_stored)
        return (struct fate){ row_outcome_names[row->outcome], row->reason, 0 };

    /* Ids rise with time, which is all that tells whose a pruned message was. */
    LIST_EACH (struct earlier_message, earlier, &item->earlier) {
        if (earlier->message != NULL ? earlier->message->job->batch_id == campaign->batch_id
                                     : earlier->key->record_id > campaign->id)
            return fate_of_message(earlier);
    }
    if (item->earlier.count > 0)
        return (struct fate){ .outcome = row_outcome_names[ROW_ALREADY_SENT] };
    return (struct fate){ message_state_names[MESSAGE_UNKNOWN], "its message has been deleted", 0 };
}

static void add_part(struct txn *txn, struct report *report, const struct campaign *campaign,
                     const struct campaign_part *part)
{
    struct list rows = part_unpack(txn->arena, part);
    struct list items = row_messages_of(txn, campaign, &rows, campaign->started_at != 0);
    size_t next_item = 0;

    for (size_t i = 0; i < rows.count; i++) {
        const struct campaign_row *row = rows.items[i];
        struct fate fate = { row_outcome_names[row->outcome], row->reason, 0 };
        bool is_stored = part->part < campaign->next_part ||
                         (part->part == campaign->next_part && (int64_t)i < campaign->next_row);

        if (row_gets_message(row))
            fate = fate_of(campaign, list_at(&items, next_item++), is_stored);
        if (row->outcome != ROW_TITLE)
            add_row(report, row, fate);
    }
}

static void run_report_part(struct txn *txn, struct op *op)
{
    struct report *report = INPUT_OF(report, op);
    const struct campaign *campaign =
        route_find_campaign(txn, report->request, DB_NO_LOCK, &op->err);

    report->lines = list_in(report->lines.arena);
    if (campaign == NULL)
        return;
    if (campaign->state == CAMPAIGN_CHECKING) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "this cannot be done to a campaign that is %s",
                  campaign_state_names[campaign->state]);
        return;
    }

    const struct campaign_part *part = part_store_next(txn, campaign->id, report->part, ANY_PART);

    if (report->part == 0)
        add_header(report, campaign);
    if (part != NULL)
        add_part(txn, report, campaign, part);
    report->has_more = report->part + 1 < campaign->part_count;
}

static void write_report(struct request *request)
{
    static const struct op_kind kind = { .run = run_report_part,
                                         .reads_only = true,
                                         .is_slow = true };
    struct report *report = INPUT_OF(report, &request->op);
    struct sheet_writer *writer = download_begin(request);

    if (writer == NULL)
        return;
    do {
        report->lines = list_in(arena_new());
        if (request_call(request, &kind, report, report) == RC_OK) {
            LIST_EACH (struct list, cells, &report->lines)
                sheet_writer_add(writer, cells);
        }
        arena_free(report->lines.arena);
        report->part++;
    } while (report->has_more && request->op.err.rc == RC_OK);
    download_end(request, writer);
}

const struct route campaign_report_routes[] = {
    { "GET", "/v1/campaigns/{id}/left-out", MAY_READ_PRIVATE, .read = read_left_out,
      .kind = OP_READ(run_left_out) },
    { "GET", "/v1/campaigns/{id}/report.csv", MAY_READ_PRIVATE, .read = read_report,
      .work = write_report, .urgency = URGENCY_BULK },
    { "GET", "/v1/campaigns/{id}/report.xlsx", MAY_READ_PRIVATE, .read = read_report,
      .work = write_report, .urgency = URGENCY_BULK },
    { 0 },
};
