/* The routes that show and edit code maps, and list the codes that they lack. */
#include "features/tracking/routes/routes.h"

#include "base/hash.h"
#include "base/json/write.h"
#include "base/sheet/sheet.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/api/precondition.h"
#include "features/tracking/carriers/store.h"
#include "features/tracking/updates/updates.h"

struct listing {
    struct name_page page;
    const char *carrier;
};

static void read_carrier(struct request *request, struct fields *none)
{
    struct map_edit *edit = NEW_INPUT(map_edit, request);

    (void)none;
    edit->tenant = request->caller->tenant;
    edit->carrier = route_read_carrier(request);
    edit->codes = list_in(request->arena);
}

static void read_code(struct request *request, struct fields *none)
{
    struct code *code = arena_zalloc(request->arena, sizeof *code);
    const char *fault = NULL;

    read_carrier(request, none);
    code->code = code_parse(request->arena, request->params[1], &fault);
    if (code->code == NULL)
        request_refuse_param(request, "code", fault);
    list_append(&INPUT_OF(map_edit, &request->op)->codes, code);
}

static struct code *code_in_path(const struct op *op)
{
    return list_at(&INPUT_OF(map_edit, op)->codes, 0);
}

static void read_put(struct request *request, struct fields *body)
{
    read_code(request, body);

    struct meaning *meaning = &code_in_path(&request->op)->meaning;

    *meaning =
        meaning_of_status(fields_choice(body, "status", status_names, STATUS_COUNT, STATUS_NONE));
    meaning->name = fields_text(body, "name", CARRIER_MAX_NAME);
    meaning->is_visible = fields_bool(body, "visible", meaning->is_visible);
    meaning->rank = fields_int(body, "rank", 0, STATUS_MAX_RANK, meaning->rank);
    fields_require(body, "status");
}

static void read_import(struct request *request, struct fields *query)
{
    read_carrier(request, query);

    struct map_edit *edit = INPUT_OF(map_edit, &request->op);

    edit->encoding = fields_text(query, "encoding", SHEET_MAX_NAME);
    edit->sheet = fields_text(query, "sheet", SHEET_MAX_NAME);
}

static void parse_import(struct request *request)
{
    struct map_edit *edit = INPUT_OF(map_edit, &request->op);

    if (code_sheet_read(request->arena, request->body, edit, &request->op.err) == RC_OK)
        request->op.weight = edit->codes.count;
}

/* A code keeps no time of its last change, so its version is a hash of what it means. */
static int64_t version_of(struct arena *arena, const struct meaning *meaning)
{
    const char *whole =
        arena_printf(arena, "%d %d %" PRId64 " %s", meaning->status, meaning->is_visible,
                     meaning->rank, text_or(meaning->name, ""));

    return meaning->status == STATUS_NONE ? 0 : (int64_t)(hash_bytes(0, slice_of(whole)) | 1);
}

static void put_code(struct op *op, const struct code *code, bool is_own)
{
    const struct tracking *tracking = AS_FEATURE(tracking, op->context);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "carrier", code->carrier);
    json_put_text(out, "code", code->code);
    meaning_view_put(out, &code->meaning, tracking->language);
    json_put_int(out, "rank", code->meaning.rank);
    json_put_bool(out, "built_in", !is_own);
    precondition_put_etag(out, version_of(out->arena, &code->meaning));
    json_end_object(out);
}

/* Returns the code in the path as it is stored now, or NULL if its carrier does not exist. */
static const struct code_cache_entry *look_up(struct txn *txn, struct op *op)
{
    const struct map_edit *asked = INPUT_OF(map_edit, op);
    struct code_cache cache = code_cache_in(txn);
    const struct code_cache_entry *entry =
        code_cache_entry(&cache, asked->tenant, asked->carrier, code_in_path(op)->code);

    code_cache_read(&cache);
    if (code_cache_require_carrier(&cache, asked->tenant, asked->carrier, &op->err) == NULL)
        return NULL;
    return entry;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct code_cache_entry *entry = look_up(txn, op);

    if (entry == NULL)
        return;
    if (entry->code.meaning.status == STATUS_NONE)
        err_set(&op->err, RC_NOT_FOUND, "the carrier %s has no code %s", entry->code.carrier,
                entry->code.code);
    else
        put_code(op, &entry->code, entry->is_stored);
}

static void log_action(struct txn *txn, struct op *op, const char *verb, const struct meaning *old)
{
    const struct tracking *tracking = AS_FEATURE(tracking, op->context);
    const char *code = outbound_escape(txn->arena, code_in_path(op)->code);
    struct action details = { .affected = 1 };

    if (old->status != STATUS_NONE) {
        struct buf out = buf_in(txn->arena);

        json_begin_object(&out, NULL);
        meaning_view_put(&out, old, tracking->language);
        json_put_int(&out, "rank", old->rank);
        json_end_object(&out);
        details.old_value = buf_text(&out);
    }
    route_log_carrier_action(txn, request_of(op), verb, arena_printf(txn->arena, "/codes/%s", code),
                             details);
}

static void run_check(struct txn *txn, struct op *op)
{
    const struct code_cache_entry *entry = look_up(txn, op);

    if (entry == NULL)
        return;

    struct code code = entry->code;
    int64_t from_id = code_lowest_parcel(&code);

    code.meaning = code_in_path(op)->meaning;

    struct forecast forecast = recompute_forecast(op->context, txn, &code, from_id);

    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "parcels", forecast.parcels);
    json_put_int(&op->reply, "notices", forecast.notices);
    json_end_object(&op->reply);
}

static void run_put(struct txn *txn, struct op *op)
{
    struct map_edit edit = *INPUT_OF(map_edit, op);

    recompute_lock(txn, edit.tenant); /* every edit of a map takes it */

    const struct code_cache_entry *entry = look_up(txn, op);

    if (entry == NULL ||
        precondition_check(request_of(op), txn->arena,
                           version_of(txn->arena, &entry->code.meaning)) != RC_OK ||
        code_map_edit(op->context, txn, &edit, &op->err) != RC_OK)
        return;
    if (edit.added + edit.changed > 0)
        log_action(txn, op, "edit", &entry->code.meaning);
    op->has_created = edit.added > 0;
    run_get(txn, op);
}

static void run_delete(struct txn *txn, struct op *op)
{
    struct map_edit edit = *INPUT_OF(map_edit, op);
    const struct code_cache_entry *entry = look_up(txn, op);

    if (entry == NULL)
        return;
    if (!entry->is_stored || entry->code.meaning.status == STATUS_NONE) {
        err_set(&op->err, RC_NOT_FOUND,
                "the carrier %s has no code %s that you added; to ignore a code, map it to pending",
                edit.carrier, entry->code.code);
        return;
    }
    if (precondition_check(request_of(op), txn->arena,
                           version_of(txn->arena, &entry->code.meaning)) != RC_OK ||
        code_map_edit(op->context, txn, &edit, &op->err) != RC_OK)
        return;
    log_action(txn, op, "delete", &entry->code.meaning);
    put_code(op, &entry->code, true);
}

static void run_import(struct txn *txn, struct op *op)
{
    struct map_edit edit = *INPUT_OF(map_edit, op);

    if (code_map_edit(op->context, txn, &edit, &op->err) != RC_OK)
        return;
    route_log_carrier_action(txn, request_of(op), "import", "/codes",
                             (struct action){ .affected = edit.added + edit.changed });
    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "added", edit.added);
    json_put_int(&op->reply, "changed", edit.changed);
    json_put_int(&op->reply, "unchanged", (int64_t)edit.codes.count - edit.added - edit.changed);
    json_put_int(&op->reply, "hidden", edit.hidden_rows);
    json_begin_array(&op->reply, "ignored_columns");
    LIST_EACH (const char, header, &edit.ignored_columns)
        json_put_text(&op->reply, NULL, header);
    json_end_array(&op->reply);
    json_end_object(&op->reply);
}

static struct list map_of(struct txn *txn, struct op *op, const char *carrier)
{
    const char *tenant = request_of(op)->caller->tenant;
    struct code_cache cache = code_cache_in(txn);

    code_cache_require_carrier(&cache, tenant, carrier, &op->err);
    return code_map_list(txn, tenant, carrier);
}

static void run_export(struct txn *txn, struct op *op)
{
    const struct map_edit *asked = INPUT_OF(map_edit, op);
    struct list codes = map_of(txn, op, asked->carrier);

    if (op->err.rc == RC_OK)
        code_sheet_write(&op->reply, &codes);
}

static void read_list(struct request *request, struct fields *query)
{
    page_read_by_name(request, query);

    struct name_page page = *INPUT_OF(name_page, &request->op);
    struct listing *asked = NEW_INPUT(listing, request);

    *asked = (struct listing){ page, route_read_carrier(request) };
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct listing *asked = INPUT_OF(listing, op);
    const char *tenant = request_of(op)->caller->tenant;
    const char *after_key = code_key(txn->arena, tenant, asked->carrier, asked->page.after_name);
    struct list codes = map_of(txn, op, asked->carrier);
    const char *last = NULL;
    size_t written = 0;

    page_begin(&op->reply);
    LIST_EACH (struct code, code, &codes) {
        if (strcmp(code->key, after_key) <= 0)
            continue;
        if (written++ == asked->page.limit)
            break;
        put_code(op, code, code->tenant != NULL);
        last = code->code;
    }
    page_end(&op->reply, written > asked->page.limit ? last : NULL);
}

static void put_unmapped(struct buf *out, const struct code *code, bool is_masked)
{
    static const char *const members[] = { "carrier", "number", "location", "description" };

    json_begin_object(out, NULL);
    json_put_text(out, "carrier", code->carrier);
    json_put_text(out, "code", code->code);
    json_put_int(out, "count", code->count);
    json_put_time(out, "first_seen_at", code->first_seen_at);
    json_put_time(out, "last_seen_at", code->last_seen_at);
    json_begin_object(out, "sample");
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const char *text = json_find_text(out->arena, slice_of(code->sample),
                                          arena_printf(out->arena, "/%s", members[i]));
        bool may_have_phone = strcmp(members[i], "number") != 0;

        json_put_text(out, members[i],
                      is_masked && may_have_phone ? mask_phones(out->arena, text) : text);
    }
    json_end_object(out);
    json_end_object(out);
}

static void run_unmapped(struct txn *txn, struct op *op)
{
    const struct name_page *page = INPUT_OF(name_page, op);
    const struct caller *caller = request_of(op)->caller;
    const char *after_key = carrier_key(txn->arena, caller->tenant, page->after_name);
    struct list codes = code_store_unmapped(txn, caller->tenant, after_key, page->limit + 1);
    const struct code *last = page_trim(&codes, page->limit);
    const char *next = last == NULL ? NULL : last->key + strlen(caller->tenant) + 1;

    page_begin(&op->reply);
    LIST_EACH (struct code, code, &codes)
        put_unmapped(&op->reply, code, caller_is_masked(caller));
    page_end(&op->reply, next);
}

const struct route code_routes[] = {
    { "GET", "/v1/carriers/{carrier}/codes", MAY_READ, .read = read_list,
      .kind = OP_READ(run_list) },
    { "GET", "/v1/carriers/{carrier}/codes.csv", MAY_READ, .read = read_carrier,
      .kind = OP_READ(run_export), .content_type = SHEET_CONTENT_TYPE },
    { "POST", "/v1/carriers/{carrier}/codes.csv", MAY_EDIT, .read = read_import,
      .work = parse_import, .kind = OP_WRITE(run_import), .takes_file = true,
      .urgency = URGENCY_BULK },
    { "GET", "/v1/carriers/{carrier}/codes/{code}", MAY_READ, .read = read_code,
      .kind = OP_READ(run_get) },
    { "PUT", "/v1/carriers/{carrier}/codes/{code}", MAY_EDIT, .read = read_put,
      .kind = OP_WRITE(run_put) },
    { "POST", "/v1/carriers/{carrier}/codes/{code}/check", MAY_EDIT, .read = read_put,
      .kind = OP_READ(run_check) },
    { "DELETE", "/v1/carriers/{carrier}/codes/{code}", MAY_EDIT, .read = read_code,
      .kind = OP_WRITE(run_delete) },
    { "GET", "/v1/unmapped-codes", MAY_READ, .read = page_read_by_name,
      .kind = OP_READ(run_unmapped) },
    { 0 },
};
