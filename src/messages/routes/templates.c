/* These routes write, read and delete templates. */
#include "messages/routes/routes.h"

#include "base/text/text.h"
#include "core/api/page.h"
#include "core/api/precondition.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/content.h"
#include "messages/templates/store.h"

#define TENANT_MAX_TEMPLATES 10000
#define VENDOR_ID_MAX_SIZE 100

/* One commit of a deletion checks this many queued messages. */
#define DELETION_SLICE 500

/* A deletion continues downwards from this id. */
struct deletion {
    int64_t committed;
    int64_t pending;
};

static void read_name(struct request *request, struct fields *none)
{
    const char *fault = template_name_fault(request->params[0]);

    (void)none;
    if (fault != NULL)
        request_refuse_param(request, "template's name", fault);
}

static const char *read_pattern(struct fields *body, const char *name, size_t max_size)
{
    const char *pattern = fields_text(body, name, max_size);
    const char *fault = template_pattern_fault(body->arena, pattern);

    if (fault != NULL)
        fields_refuse(body, name, "%s", fault);
    return pattern;
}

static void read_data(struct fields *entry, struct buf *out)
{
    struct list data = params_list(entry->arena, params_read(entry, "data"));

    LIST_EACH (struct text_pair, value, &data) {
        const char *fault = template_pattern_fault(entry->arena, value->value);

        if (fault != NULL)
            fields_refuse(entry, "data", "%s", fault);
    }
    if (data.count > 0)
        params_put(out, "data", &data);
}

static void read_entry(struct fields *entries, const struct provider *source, struct buf *out)
{
    const char *provider = source->name;
    struct fields entry;

    fields_open_child(&entry, entries, provider);
    json_begin_object(out, provider);
    json_put_text(out, "id", fields_text(&entry, "id", VENDOR_ID_MAX_SIZE));

    struct list order = fields_texts(&entry, "order", PARAMS_MAX_COUNT);

    if (fields_has(&entry, "order")) {
        json_begin_array(out, "order");
        LIST_EACH (const char, name, &order)
            json_put_text(out, NULL, name);
        json_end_array(out);
    }
    if (channels[source->type->channel]->has_typed_values)
        read_data(&entry, out);
    json_end_object(out);
    fields_require(&entry, "id");
    fields_close(&entry);
}

/* A misspelt provider would be ignored without a word, so each must be in the settings. */
static const char *read_entries(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct buf out = buf_in(request->arena);
    struct fields entries;
    size_t count = 0;

    fields_open_child(&entries, body, "providers");
    entries.noun = "provider";
    json_begin_object(&out, NULL);
    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (!provider_serves(provider, request->caller->tenant) ||
            !provider_takes_templates(provider) ||
            json_kind(fields_raw(&entries, provider->name, SIZE_MAX)) == JSON_KIND_NULL)
            continue;
        read_entry(&entries, provider, &out);
        count++;
    }
    json_end_object(&out);
    fields_close(&entries);
    return count == 0 ? NULL : buf_text(&out);
}

/* A template with a vendor's id is for a channel that uses such ids, even if it names none. */
static enum channel_id implied_channel(const struct template *template)
{
    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        if (template->providers != NULL && channels[id]->has_vendor_templates)
            return id;
    }
    return ANY_CHANNEL;
}

static void check_length(struct fields *body, const struct template *template)
{
    enum channel_id channel = channel_read(body, implied_channel(template));
    size_t size = template_fixed_size(template->body);

    if (channel != ANY_CHANNEL && size > channels[channel]->max_text) {
        fields_refuse(
            body, "text",
            "has %zu bytes without its fields, which exceeds the limit of %zu for the channel %s",
            size, channels[channel]->max_text, channel_names[channel]);
    }
}

static bool sees_only_promotions(const struct request *request)
{
    return !caller_may(request->caller, MAY_READ);
}

static enum rc check_editor(struct request *request, const struct template *template)
{
    if (template == NULL || template->is_promotion || caller_may(request->caller, MAY_EDIT))
        return RC_OK;
    return err_set(&request->op.err, RC_FORBIDDEN,
                   "your role may edit only templates whose kind is promotion");
}

static void read_kind(struct request *request, struct fields *body, struct template *template)
{
    enum message_kind usual = sees_only_promotions(request) ? KIND_PROMOTION : KIND_NOTICE;

    template->is_promotion =
        fields_choice(body, "kind", message_kind_names, KIND_COUNT, usual) == KIND_PROMOTION;
    if (fields_ok(body))
        check_editor(request, template);
}

static void read_put(struct request *request, struct fields *body)
{
    struct template *template = NEW_INPUT(template, request);

    read_name(request, body);
    template->tenant = request->caller->tenant;
    template->name = request->params[0];
    template->body = read_pattern(body, "text", MESSAGE_MAX_TEXT);
    template->subject = read_pattern(body, "subject", MESSAGE_MAX_SUBJECT);
    template->html = read_pattern(body, "html", MESSAGE_MAX_HTML);
    template->providers = read_entries(request, body);
    check_length(body, template);
    read_kind(request, body, template);

    if (template->html == NULL && template->providers == NULL)
        fields_require(body, "text");
    if (fields_ok(body) &&
        template_fields(request->arena, template, ANY_CHANNEL).count > PARAMS_MAX_COUNT)
        err_set(body->err, RC_INVALID, "the template has more than %d fields", PARAMS_MAX_COUNT);
}

static void put_unclosed(struct op *op, const struct template *template)
{
    struct buf *out = &op->reply;
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct list fields = template_fields(out->arena, template, ANY_CHANNEL);

    json_begin_object(out, NULL);
    json_put_text(out, "name", template->name);
    json_put_text(out, "kind", template->is_promotion ? message_kind_names[KIND_PROMOTION] : NULL);
    json_put_text(out, "text", is_masked ? NULL : template->body);
    json_put_text(out, "subject", is_masked ? NULL : template->subject);
    json_put_text(out, "html", is_masked ? NULL : template->html);
    json_put_raw(out, "providers", slice_of(text_or(template->providers, "{}")));
    json_begin_array(out, "fields");
    LIST_EACH (const char, name, &fields)
        json_put_text(out, NULL, name);
    json_end_array(out);
    json_put_time(out, "updated_at", template->updated_at);
    precondition_put_etag(out, template->updated_at);
}

static void put_template(struct op *op, const struct template *template)
{
    put_unclosed(op, template);
    json_end_object(&op->reply);
}

static const char *describe(struct arena *arena, const struct template *template)
{
    struct buf out = buf_in(arena);

    json_begin_object(&out, NULL);
    json_put_text(&out, "text", template->body);
    json_put_text(&out, "subject", template->subject);
    json_put_raw(&out, "providers", slice_of(template->providers));
    json_put_text(&out, "html", template->html);
    json_end_object(&out);
    return text_excerpt(arena, buf_slice(&out), OLD_VALUE_MAX_SIZE);
}

/* `old` is NULL if the template is new. */
static void log_action(struct txn *txn, const struct request *request, const char *verb,
                       const struct template *old)
{
    struct action action = action_by(txn, request, verb, NULL);

    action.subject = arena_printf(txn->arena, "templates/%s", request->params[0]);
    action.old_value = old == NULL ? NULL : describe(txn->arena, old);
    actions_record(txn, action);
}

/* This is a separate step, so that counting a million messages delays no write. */
static void run_count(struct txn *txn, struct op *op)
{
    const struct template *template = INPUT_OF(template, op);
    int64_t waiting = message_store_count_waiting(txn, template->tenant, template->name);

    op->has_created = template->is_new;
    put_unclosed(op, template);
    json_put_int(&op->reply, "waiting", waiting);
    json_end_object(&op->reply);
}

static bool is_same(const struct template *one, const struct template *other)
{
    return one->is_promotion == other->is_promotion &&
           slice_equal(slice_of(one->body), slice_of(other->body)) &&
           slice_equal(slice_of(one->subject), slice_of(other->subject)) &&
           slice_equal(slice_of(one->html), slice_of(other->html)) &&
           slice_equal(slice_of(one->providers), slice_of(other->providers));
}

static void run_put(struct txn *txn, struct op *op)
{
    static const struct op_kind count_kind = { .run = run_count,
                                               .reads_only = true,
                                               .is_slow = true };
    struct template *template = INPUT_OF(template, op);
    const struct template *old =
        template_store_find(txn, template->tenant, template->name, DB_LOCK);
    int64_t version = old == NULL ? 0 : old->updated_at;

    if (check_editor(request_of(op), old) != RC_OK ||
        precondition_check(request_of(op), txn->arena, version) != RC_OK)
        return;
    template->is_new = old == NULL;
    if (template->is_new && template_store_count(txn, template->tenant) >= TENANT_MAX_TEMPLATES) {
        err_coded(&op->err, RC_CONFLICT, "too_many_templates",
                  "the tenant has %d templates, which is the limit; delete one",
                  TENANT_MAX_TEMPLATES);
        return;
    }

    /* A deploy that saves every template again must not look like an edit. */
    template->updated_at =
        old != NULL &&is_same(old, template) ? version : max_i64(txn->now_ms, version + 1);

    /* If another node is creating it too, this fails, and the next try finds theirs. */
    template_store_write(txn, template->is_new ? DB_INSERT : DB_UPDATE, template);
    log_action(txn, request_of(op), "edit", old);
    txn_continue(op, &count_kind);
}

static const struct template *find(struct txn *txn, struct request *request)
{
    const char *name = request->params[0];
    const struct template *template =
        template_store_find(txn, request->caller->tenant, name, DB_NO_LOCK);

    if (template != NULL && (template->is_promotion || !sees_only_promotions(request)))
        return template;
    err_set(&request->op.err, RC_NOT_FOUND, "there is no template %s", name);
    return NULL;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct template *template = find(txn, request_of(op));

    if (template != NULL)
        put_template(op, template);
}

static void read_delete(struct request *request, struct fields *none)
{
    struct deletion *deletion = NEW_INPUT(deletion, request);

    read_name(request, none);
    deletion->committed = INT64_MAX;
    request->op.weight = DELETION_SLICE;
}

/* Returns the id from which to continue, or 0. */
static int64_t refresh_slice(const struct messages *messages, struct txn *txn,
                             const struct template *template, int64_t before_id)
{
    struct message_filter queued = { .tenant = template->tenant, .state = MESSAGE_QUEUED };
    struct page page = page_start(txn, (struct page_request){ before_id, DELETION_SLICE });
    struct db_args own = db_args_in(txn->arena, DELETION_SLICE + 1);
    struct map templates = map_in(txn->arena);

    message_store_search(txn, &page, &queued);

    int64_t next_id = page.ids.count > DELETION_SLICE ? page.ids.values[DELETION_SLICE].integer : 0;
    struct list found = message_store_fetch(txn, page.ids);

    LIST_EACH (struct message, message, &found) {
        if (text_is(message->template_name, template->name))
            db_args_add(&own, db_int(message->id));
    }

    struct list jobs = job_store_fetch(txn, own, DB_LOCK);
    struct list locked = message_store_of_jobs(txn, &jobs);

    LIST_EACH (struct message, message, &locked)
        content_refresh(messages, txn, &templates, message);
    message_store_update(txn, &locked);
    jobs_save(messages->jobs, txn, &jobs);
    return next_id;
}

/* Waiting messages get the latest content first, or the deletion would undo a correction. */
static void run_delete(struct txn *txn, struct op *op)
{
    struct deletion *deletion = INPUT_OF(deletion, op);
    const struct template *template = find(txn, request_of(op));

    if (template == NULL ||
        precondition_check(request_of(op), txn->arena, template->updated_at) != RC_OK)
        return;
    deletion->pending = refresh_slice(op->context, txn, template, deletion->committed);
    txn_copy_on_commit(txn, &deletion->committed, &deletion->pending, sizeof deletion->pending);
    if (deletion->pending != 0) {
        txn_continue(op, op->kind);
        return;
    }
    template_store_write(txn, DB_DELETE, template);
    log_action(txn, request_of(op), "delete", template);
    put_template(op, template);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct name_page *page = INPUT_OF(name_page, op);
    const char *tenant = request_of(op)->caller->tenant;
    struct list names = template_store_names(txn, tenant, page->after_name,
                                             sees_only_promotions(request_of(op)), page->limit + 1);
    size_t written = 0;

    page_begin(&op->reply);
    while (written < min_size(names.count, page->limit) && op->reply.size < REPLY_SOFT_LIMIT) {
        const struct template *template =
            template_store_find(txn, tenant, names.items[written++], DB_NO_LOCK);

        if (template != NULL)
            put_template(op, template);
    }
    page_end(&op->reply, written < names.count ? names.items[written - 1] : NULL);
}

const struct route template_routes[] = {
    { "GET", "/v1/templates", MAY_READ_MARKETING, .read = page_read_by_name,
      .kind = OP_READ(run_list) },
    { "GET", "/v1/templates/{name}", MAY_READ_MARKETING, .read = read_name,
      .kind = OP_READ(run_get) },
    { "PUT", "/v1/templates/{name}", MAY_EDIT_PROMOTIONS, .read = read_put,
      .kind = OP_WRITE(run_put) },
    { "DELETE", "/v1/templates/{name}", MAY_EDIT_PROMOTIONS, .read = read_delete,
      .kind = OP_WRITE(run_delete) },
    { 0 },
};
