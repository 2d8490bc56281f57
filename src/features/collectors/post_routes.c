/* The route that takes records. */
#include "features/collectors/collectors.h"

#include "base/json/write.h"
#include "core/api/keys.h"

struct posted {
    struct creation creation; /* first, for keys_resolve */
    struct slice data;
    bool is_wanted;
};

struct post {
    struct list items; /* first, for keys_resolve */
    const struct collector *collector;
    const char *key_scope;
};

static void read_record(void *context, struct request *request, struct fields *item,
                        struct slice json)
{
    const struct collectors *collectors = AS_FEATURE(collectors, request->op.context);
    struct post *post = context;
    struct posted *posted = arena_zalloc(request->arena, sizeof *posted);

    posted->data = fields_raw(item, "data", RECORD_MAX_SIZE);
    if (slice_is(posted->data, "[]"))
        posted->data = slice_of("{}");
    if (posted->data.data != NULL && json_kind(posted->data) != JSON_KIND_OBJECT)
        fields_refuse(item, "data", "must be a JSON object");
    keys_read(&posted->creation, request, item, json, post->key_scope);
    fields_require(item, "data");

    /* A record is soon deleted, so its key gets its own retention from the start. */
    posted->creation.key_lasts_ms = collectors->jobs->settings->key_retention_ms + 1;
    posted->is_wanted =
        post->collector != NULL && collector_wants(post->collector, request->arena, posted->data);
    list_append(&post->items, posted);
}

static void read_post(struct request *request, struct fields *none)
{
    const struct collectors *collectors = AS_FEATURE(collectors, request->op.context);
    struct post *post = NEW_INPUT(post, request);

    (void)none;
    post->items = list_in(request->arena);
    post->collector =
        collectors_find(&collectors->all, request->caller->tenant, request->params[0]);
    post->key_scope = arena_printf(request->arena, "@collectors/%s", request->params[0]);
    request->buffer = post->collector == NULL ? NULL : &post->collector->buffer;
    request_items(request, read_record);

    /* An unknown collector is refused only now, so that a fault in the body is named first. */
    const struct collector *collector = route_find_collector(request);

    if (collector != NULL && collector->is_follower)
        request_refuse_param(request, "collector",
                             "gets its records from its parent collector; post them there");
}

static void answer(struct request *request)
{
    const struct post *post = INPUT_OF(post, &request->op);
    struct buf *out = &request->op.reply;

    request_begin_items(request);
    LIST_EACH (struct posted, posted, &post->items) {
        json_begin_object(out, NULL);
        json_put_id(out, "id", posted->creation.id);
        json_put_text(out, "key", posted->creation.key);
        json_put_bool(out, "filtered", !posted->is_wanted);
        json_end_object(out);
    }
    request_end_items(request);
}

static void append_new(struct txn *txn, const struct post *post, struct list *records)
{
    LIST_EACH (struct posted, posted, &post->items) {
        if (!posted->creation.is_new)
            continue;
        if (posted->is_wanted)
            list_append(records, record_new(txn, posted->creation.id, posted->data));
        else
            collector_counts_change(txn, post->collector)->of[RECORDS_FILTERED]++;
    }
}

/* A full collector refuses new records, but still answers a repeat of an earlier post. */
static void refuse_if_full(void *room_error, struct request *request)
{
    const struct err *refusal = room_error;

    if (request->op.has_created && !request->may_overfill && refusal->rc != RC_OK)
        request->op.err = *refusal;
}

static void post_to(struct txn *txn, const struct collector *collector, const struct list *ops)
{
    struct list records = list_in(txn->arena);
    struct err room_error = { .rc = RC_OK };

    room_error.rc = collector_check_room(txn, collector, &room_error);
    keys_resolve_checked(txn, ops, refuse_if_full, &room_error);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc != RC_OK)
            continue;
        append_new(txn, op->input, &records);
        answer(request_of(op));
    }
    collector_add_records(txn, collector, &records);
}

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    const struct collectors *collectors = AS_FEATURE(collectors, first->context);

    LIST_EACH (struct collector, collector, &collectors->all) {
        struct list own = list_in(txn->arena);

        LIST_EACH (struct op, op, ops) {
            if (INPUT_OF(post, op)->collector == collector)
                list_append(&own, op);
        }
        if (own.count > 0)
            post_to(txn, collector, &own);
    }
}

static const struct op_kind post_kind = { .run_all = run_posts };

const struct route record_routes[] = {
    { "POST", "/v1/collectors/{name}/records", MAY_POST, .read = read_post, .kind = &post_kind,
      .takes_items = true, .allows_sources = true },
    { 0 },
};
