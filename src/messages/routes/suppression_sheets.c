/* These routes import and export the suppression list, as CSV or as .xlsx. */
#include "base/calendar.h"
#include "base/clock.h"
#include "base/text/text.h"
#include "core/api/download.h"
#include "core/api/submitter.h"
#include "messages/channels/recipient.h"
#include "messages/lists/columns.h"
#include "messages/policy/suppressions.h"
#include "messages/routes/routes.h"

#define IMPORT_MAX_ROWS 1000000
#define ROWS_PER_COMMIT 100
#define MAX_LISTED_FAULTS 100
#define MAX_QUOTED_SIZE 40
#define EXPORT_PAGE_SIZE 500
#define NO_COLUMN SIZE_MAX

struct imported_row {
    const char *recipient;
    struct suppression_cause cause;
};

struct import {
    struct request *request;
    struct list_needs needs;
    const char *sheet;
    const char *encoding;
    struct suppression_cause usual; /* for a row that has no scope or reason of its own */

    struct columns columns;
    size_t scope_column;
    size_t cause_column;
    size_t reason_column;

    bool is_storing; /* The file is first read only to check it. */
    struct list pending;
    int64_t added_now;
    int64_t valid;
    int64_t added;
    int64_t refused;
    int64_t hidden;
    struct buf faults;
};

static void read_import(struct request *request, struct fields *query)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct import *import = NEW_INPUT(import, request);

    import->request = request;
    import->needs.channel = ANY_CHANNEL;
    import->needs.country = messages->settings->default_country;
    import->needs.column = fields_text(query, "column", SHEET_MAX_NAME);
    import->sheet = fields_text(query, "sheet", SHEET_MAX_NAME);
    import->encoding = fields_text(query, "encoding", SHEET_MAX_NAME);
    import->usual.kind = fields_choice(query, "scope", suppression_scope_names,
                                       COUNT_OF(suppression_scope_names), SUPPRESSION_OPT_OUT);
    import->usual.reason = fields_text(query, "reason", REASON_MAX_SIZE);
    import->usual.actor = request->caller->name;
    import->faults = buf_in(request->arena);
}

/* A cause that the recipient has already keeps its first date and author. */
static void run_store(struct txn *txn, struct op *op)
{
    struct import *import = INPUT_OF(import, op);
    const char *tenant = import->request->caller->tenant;

    import->added_now = 0;
    LIST_EACH (struct imported_row, row, &import->pending) {
        const struct suppression *old = suppressions_find(txn, tenant, row->recipient, DB_LOCK);

        if (old != NULL && suppression_cause_of(old, row->cause.kind) != NULL)
            continue;
        suppressions_add(txn, tenant, row->recipient, row->cause);
        import->added_now++;
    }
}

static enum rc store_pending(struct import *import, struct err *err)
{
    if (request_call(import->request, OP_WRITE(run_store), import, import) != RC_OK) {
        err->rc = RC_OUTCOME_UNKNOWN;
        return err_wrap(err, "only a part of the file may be stored; import it again");
    }
    import->added += import->added_now;
    arena_free(import->pending.arena);
    import->pending = list_in(arena_new());
    return RC_OK;
}

static void note_fault(struct import *import, const struct sheet_row *row, const char *cell,
                       const char *fault)
{
    struct arena *arena = row->cells.arena;

    if (import->is_storing || import->refused++ >= MAX_LISTED_FAULTS)
        return;
    json_begin_object(&import->faults, NULL);
    json_put_int(&import->faults, "line", row->line);
    json_put_text(
        &import->faults, "reason",
        arena_printf(arena, "\"%s\" %s", text_printable(arena, cell, MAX_QUOTED_SIZE), fault));
    json_end_object(&import->faults);
}

/* Returns SUPPRESSION_KIND_COUNT if the row's scope is not known. An export has the cause too, so
 * that an invalid number does not come back as a ban. */
static enum suppression_kind kind_of(const struct import *import, const struct sheet_row *row)
{
    static const char *const all[] = { "all", "全部", NULL };
    static const char *const promotion[] = { "promotion", "promotions", "推广", "营销", NULL };
    const char *scope = sheet_cell(row, import->scope_column);

    if (*scope == '\0')
        return import->usual.kind;
    if (sheet_header_is_among(scope, promotion))
        return SUPPRESSION_OPT_OUT;
    if (!sheet_header_is_among(scope, all))
        return SUPPRESSION_KIND_COUNT;
    if (text_is(sheet_cell(row, import->cause_column), suppression_kind_names[SUPPRESSION_INVALID]))
        return SUPPRESSION_INVALID;
    return SUPPRESSION_BAN;
}

static enum rc take(struct import *import, const struct sheet_row *row, const char *recipient,
                    enum suppression_kind kind, struct err *err)
{
    if (!import->is_storing && ++import->valid > IMPORT_MAX_ROWS)
        return err_set(err, RC_TOO_LARGE,
                       "the list has more than %d recipients; split it before line %" PRId64,
                       IMPORT_MAX_ROWS, row->line);
    if (!import->is_storing)
        return RC_OK;

    struct arena *arena = import->pending.arena;
    struct imported_row *kept = arena_alloc(arena, sizeof *kept);
    const char *reason = sheet_unescaped_cell(row, import->reason_column);

    *kept = (struct imported_row){ arena_strdup(arena, recipient), import->usual };
    kept->cause.kind = kind;
    if (*reason != '\0')
        kept->cause.reason = text_excerpt(arena, slice_of(reason), REASON_MAX_SIZE);
    list_append(&import->pending, kept);
    return import->pending.count < ROWS_PER_COMMIT ? RC_OK : store_pending(import, err);
}

static enum rc visit(void *context, const struct sheet_row *row, struct err *err)
{
    struct import *import = context;
    const struct columns *columns = &import->columns;
    const char *cell = sheet_unescaped_cell(row, columns->recipient);
    const char *fault = NULL;

    import->hidden += row->is_hidden && !import->is_storing;
    if (row->is_hidden ||
        (row->line < columns->first_line && !columns_looks_like_data(columns, &import->needs, row)))
        return RC_OK;

    const char *recipient = columns_parse_recipient(&import->needs, row->cells.arena, cell, &fault);
    enum suppression_kind kind = kind_of(import, row);
    const char *joined = columns_find_joined_rows(&import->needs, row);

    /* The row's own recipient is still meant, but those inside the cell must not go unnoticed. */
    if (joined != NULL)
        note_fault(import, row, joined, COLUMNS_JOINED_ROWS);
    if (recipient != NULL && kind != SUPPRESSION_KIND_COUNT)
        return take(import, row, recipient, kind, err);
    if (recipient != NULL)
        note_fault(import, row, sheet_cell(row, import->scope_column), "must be all or promotion");
    else if (columns->header == NULL ||
             !sheet_header_is(cell, sheet_cell(columns->header, columns->recipient)))
        note_fault(import, row, cell, fault);
    return RC_OK;
}

static size_t column_called(const struct sheet_row *header, const char *english,
                            const char *chinese)
{
    for (size_t i = 0; header != NULL && i < header->cells.count; i++) {
        if (sheet_header_is_among(sheet_cell(header, i),
                                  (const char *const[]){ english, chinese, NULL }))
            return i;
    }
    return NO_COLUMN;
}

static enum rc read_twice(struct import *import, struct spreadsheet *spreadsheet, struct err *err)
{
    struct list sample = list_in(import->request->arena);

    if (columns_find(&import->columns, &import->needs, spreadsheet, import->sheet, &sample, err) !=
        RC_OK)
        return err->rc;

    import->scope_column = column_called(import->columns.header, "scope", "范围");
    import->cause_column = column_called(import->columns.header, "cause", "起因");
    import->reason_column = column_called(import->columns.header, "reason", "原因");
    if (spreadsheet_read(spreadsheet, visit, import, err) != RC_OK)
        return err->rc;

    import->is_storing = true;
    if (spreadsheet_read(spreadsheet, visit, import, err) != RC_OK)
        return err->rc;
    return store_pending(import, err);
}

static void import_file(struct request *request)
{
    struct import *import = INPUT_OF(import, &request->op);
    struct spreadsheet *spreadsheet =
        spreadsheet_open(byte_source_of(&request->body), import->encoding, &request->op.err);

    import->pending = list_in(arena_new());
    json_begin_array(&import->faults, NULL);
    if (spreadsheet != NULL)
        read_twice(import, spreadsheet, &request->op.err);
    json_end_array(&import->faults);
    spreadsheet_free(spreadsheet);
    arena_free(import->pending.arena);

    /* The last step only records what has been stored, so overload must not refuse it. */
    request->op.urgency = URGENCY_VITAL;
}

static void run_import_end(struct txn *txn, struct op *op)
{
    struct import *import = INPUT_OF(import, op);
    struct action action = action_by(txn, request_of(op), "import", import->usual.reason);

    action.subject = "suppressions";
    action.affected = import->added;
    actions_record(txn, action);

    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "added", import->added);
    json_put_int(&op->reply, "unchanged", import->valid - import->added);
    json_put_int(&op->reply, "refused", import->refused);
    json_put_int(&op->reply, "hidden", import->hidden);
    json_put_raw(&op->reply, "faults", buf_slice(&import->faults));
    json_end_object(&op->reply);
}

struct export
{
    const char *tenant;
    int64_t before_id;
    struct list rows; /* Each is a list of cells. */
    int64_t next_id;  /* 0 after the last page */
};

static void add_export_row(struct list *rows, const struct suppression *suppression,
                           const struct suppression_cause *cause)
{
    struct arena *arena = rows->arena;
    struct list *cells = arena_alloc(arena, sizeof *cells);
    struct buf time = buf_in(arena);
    bool is_opt_out = cause->kind == SUPPRESSION_OPT_OUT;

    time_format(&time, calendar_date_of(cause->created_at));
    *cells = list_of(arena, arena_strdup(arena, suppression->recipient));
    list_append(cells, suppression_scope_names[is_opt_out ? SUPPRESSION_OPT_OUT : SUPPRESSION_BAN]);
    list_append(cells, suppression_kind_names[cause->kind]);
    list_append(cells, arena_strdup(arena, text_or(cause->reason, "")));
    list_append(cells, arena_strdup(arena, text_or(cause->actor, "")));
    list_append(cells, buf_text(&time));
    list_append(rows, cells);
}

static void run_export_page(struct txn *txn, struct op *op)
{
    struct export *export = INPUT_OF(export, op);
    struct list found = suppressions_list(
        txn, export->tenant, (struct page_request){ export->before_id, EXPORT_PAGE_SIZE });
    const struct suppression *last = page_trim(&found, EXPORT_PAGE_SIZE);

    export->rows = list_in(export->rows.arena);
    export->next_id = last == NULL ? 0 : last->position_id;
    LIST_EACH (struct suppression, suppression, &found) {
        LIST_EACH (struct suppression_cause, cause, &suppression->causes)
            add_export_row(&export->rows, suppression, cause);
    }
}

static void export_file(struct request *request)
{
    static const char *const headers[] = { "to", "scope", "cause", "reason", "by", "created_at" };
    struct export export = { .tenant = request->caller->tenant, .before_id = INT64_MAX };
    struct sheet_writer *writer = download_begin(request);
    struct list header = list_in(request->arena);

    if (writer == NULL)
        return;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        list_append(&header, headers[i]);
    sheet_writer_add(writer, &header);

    while (export.before_id != 0 && request->op.err.rc == RC_OK) {
        export.rows = list_in(arena_new());
        if (request_call(request, OP_READ(run_export_page), export, &export) == RC_OK) {
            LIST_EACH (struct list, cells, &export.rows)
                sheet_writer_add(writer, cells);
        }
        export.before_id = export.next_id;
        arena_free(export.rows.arena);
    }
    download_end(request, writer);
}

const struct route suppression_sheet_routes[] = {
    { "POST", "/v1/suppressions.csv", MAY_SUPPRESS, .read = read_import, .work = import_file,
      .kind = OP_WRITE(run_import_end), .takes_file = true, .urgency = URGENCY_BULK },
    { "GET", "/v1/suppressions.csv", MAY_READ_PRIVATE, .work = export_file,
      .urgency = URGENCY_BULK },
    { "GET", "/v1/suppressions.xlsx", MAY_READ_PRIVATE, .work = export_file,
      .urgency = URGENCY_BULK },
    { 0 },
};
