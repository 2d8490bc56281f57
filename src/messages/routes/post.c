/* This route posts messages, and can wait for them to leave the queue. */
#include "messages/routes/routes.h"

#include "base/text/text.h"
#include "messages/intake/intake.h"
#include "messages/records/view.h"

#define MAX_WAIT_MS MINUTE_MS

/* While a request waits, one read of the store checks this many of its messages. */
#define WATCH_SLICE 256

#define ONLY_COPIES "your role may only send a message again, to the people who have had it"

struct post_item {
    struct message_draft input; /* It is first, for keys_resolve and intake. */
    bool is_awaited;
    int64_t copy_of; /* It is the id of the message that this one repeats, or 0. */
};

struct post {
    struct list drafts;   /* It is first, for keys_resolve. */
    size_t settled_count; /* The request no longer waits for the drafts before this index. */
};

/* The route is urgent because of codes, so other kinds lower its urgency. */
static void lower_urgency(struct op *op, enum message_kind kind)
{
    if (op->urgency == URGENCY_HIGH && kind != KIND_CODE)
        op->urgency = kind == KIND_PROMOTION ? URGENCY_BULK : URGENCY_NORMAL;
}

static int64_t read_copy_of(const struct request *request, struct fields *item)
{
    const char *text = fields_text(item, "copy_of", JOB_MAX_REFERENCE);
    int64_t id = text == NULL ? 0 : request_parse_id(text);

    if (text != NULL && id == 0)
        fields_refuse(item, "copy_of", "must be the id of a message");
    if (text != NULL && request_has_list(request))
        fields_refuse(item, "copy_of", "is for a single message, not for a list");
    return id;
}

static void read_message(void *context, struct request *request, struct fields *item,
                         struct slice json)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct post *post = context;
    struct post_item *posted = arena_zalloc(request->arena, sizeof *posted);

    message_draft_read(&posted->input, messages->settings, request, item, json);

    int64_t wait_ms = fields_duration(item, "wait", 0, MAX_WAIT_MS, 0);

    lower_urgency(&request->op, posted->input.message.kind);
    posted->copy_of = read_copy_of(request, item);
    posted->is_awaited = wait_ms > 0;
    request_allow_wait(request, wait_ms);
    list_append(&post->drafts, posted);
}

static void read_post(struct request *request, struct fields *none)
{
    struct post *post = NEW_INPUT(post, request);

    (void)none;
    post->drafts = list_in(request->arena);
    if (!caller_may(request->caller, MAY_SEND) &&
        text_or(json_find_text(request->arena, request->body, "/copy_of"), "")[0] == '\0')
        err_set(&request->op.err, RC_FORBIDDEN, ONLY_COPIES);
    else
        request_items(request, read_message);
}

static void write_reply(struct request *request, const struct map *by_id)
{
    const struct post *post = INPUT_OF(post, &request->op);

    request_begin_items(request);
    LIST_EACH (struct creation, creation, &post->drafts) {
        const struct message *message = map_get_id(by_id, creation->id);
        const char *state = message == NULL ? NULL : message_state_names[message->state];

        if (!keys_answer_briefly(request, creation, state))
            message_view_put(&request->op.reply, message, false);
        request->op.has_created = request->op.has_created || creation->is_new;
    }
    request_end_items(request);
}

static size_t slice_end(const struct post *post)
{
    return min_size(post->settled_count + WATCH_SLICE, post->drafts.count);
}

/* Returns the operations' drafts: all of them, or only the slice that each will check next. */
static struct list drafts_of(struct txn *txn, const struct list *ops, bool only_next_slice)
{
    struct list drafts = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct post *post = INPUT_OF(post, op);
        size_t end = only_next_slice ? slice_end(post) : post->drafts.count;

        for (size_t i = only_next_slice ? post->settled_count : 0; i < end; i++)
            list_append(&drafts, post->drafts.items[i]);
    }
    return drafts;
}

/* Checks the next slice. Returns the id of an awaited message that is still queued, or 0. */
static int64_t find_queued(struct post *post, const struct map *by_id)
{
    for (size_t end = slice_end(post); post->settled_count < end; post->settled_count++) {
        const struct post_item *posted = post->drafts.items[post->settled_count];
        const struct message *message = map_get_id(by_id, posted->input.draft.creation.id);

        if (posted->is_awaited && message != NULL && message->state == MESSAGE_QUEUED)
            return message->id;
    }
    return 0;
}

static void restart_on_rollback(void *subject, bool committed)
{
    struct post *post = subject;

    if (!committed)
        post->settled_count = 0;
}

static void run_watches(struct txn *txn, const struct list *ops)
{
    struct list drafts = drafts_of(txn, ops, true);
    struct list watched = message_store_fetch(txn, keys_distinct_ids(txn, &drafts));
    struct map watched_by_id = map_by_id(&watched);
    struct list finished = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        struct post *post = INPUT_OF(post, op);
        int64_t queued_id = find_queued(post, &watched_by_id);

        txn_on_end(txn, restart_on_rollback, post);
        if (post->settled_count == post->drafts.count || !txn_may_wait(txn, op))
            list_append(&finished, op);
        else
            txn_wait(op, message_wait_key(queued_id), queued_id == 0 ? 0 : UNLIMITED);
    }

    struct list answered = drafts_of(txn, &finished, false);
    struct list found = message_store_read(txn, keys_distinct_ids(txn, &answered), DB_NO_LOCK);
    struct map by_id = map_by_id(&found);

    LIST_EACH (struct op, op, &finished)
        write_reply(request_of(op), &by_id);
}

static const struct op_kind watch_kind = { .stage = STAGE_WATCH, .run_all = run_watches };

static bool has_address(const struct extras *extras, const char *address)
{
    LIST_EACH (struct named_address, named, &extras->addresses) {
        if (text_is(named->address, address))
            return true;
    }
    return false;
}

static bool reaches_others(struct arena *arena, const struct message *copy,
                           const struct message *original)
{
    struct extras known = extras_parse(arena, original->extras);
    struct extras given = extras_parse(arena, copy->extras);

    LIST_EACH (struct named_address, named, &given.addresses) {
        if (!has_address(&known, named->address))
            return true;
    }
    return !text_is(copy->recipient, original->recipient) || copy->kind != original->kind ||
           copy->fallbacks != NULL;
}

static enum rc check_original(struct txn *txn, struct request *request,
                              const struct post_item *copy)
{
    const struct message *original =
        list_first(message_store_fetch(txn, DB_ARGS(db_int(copy->copy_of))));
    struct err *err = &request->op.err;

    if (original == NULL || !text_is(original->tenant, request->caller->tenant)) {
        err_set(err, RC_INVALID, "there is no message %" PRId64 " to copy", copy->copy_of);
        return err_at(err, "/copy_of");
    }
    if (!caller_may(request->caller, MAY_SEND) &&
        reaches_others(txn->arena, &copy->input.message, original))
        return err_set(err, RC_FORBIDDEN, ONLY_COPIES);
    return RC_OK;
}

static void record_if_copy(struct txn *txn, const struct request *request)
{
    const struct post *post = INPUT_OF(post, &request->op);
    const struct post_item *first = list_first(post->drafts);

    if (first == NULL || first->copy_of == 0 || !first->input.draft.creation.is_new)
        return;

    const char *reason =
        arena_printf(txn->arena, "as message %" PRId64, first->input.draft.creation.id);
    struct action action = action_by(txn, request, "copy", reason);

    action.subject = arena_printf(txn->arena, "messages/%" PRId64, first->copy_of);
    actions_record(txn, action);
}

static void add_to_intake(void *intake, struct request *request)
{
    const struct post *post = INPUT_OF(post, &request->op);
    enum intake_mode mode = request_has_list(request) ? INTAKE_FAIL_MESSAGE : INTAKE_REFUSE_REQUEST;
    const struct post_item *first = list_first(post->drafts);

    if (first != NULL && first->copy_of != 0 &&
        check_original(((struct intake *)intake)->txn, request, first) != RC_OK)
        return;
    intake_add(intake, &post->drafts, mode, &request->op.err);
}

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct list drafts = drafts_of(txn, ops, false);
    struct intake intake = intake_open(first->context, txn, &drafts);

    keys_resolve_checked(txn, ops, add_to_intake, &intake);
    intake_close(&intake);

    struct map by_id = map_by_id(&intake.made);
    struct list repeated =
        message_store_read(txn, draft_repeated_ids(txn, ops, &by_id), DB_NO_LOCK);

    LIST_EACH (struct message, message, &repeated)
        map_put_id(&by_id, message->id, message);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc == RC_OK)
            record_if_copy(txn, request_of(op));
        if (op->err.rc == RC_OK && txn_may_wait(txn, op))
            txn_continue(op, &watch_kind);
        else if (op->err.rc == RC_OK)
            write_reply(request_of(op), &by_id);
    }
}

static const struct op_kind post_kind = { .run_all = run_posts };

const struct route message_post_routes[] = {
    { "POST", "/v1/messages", MAY_COPY_MESSAGE, .read = read_post, .kind = &post_kind,
      .takes_items = true, .urgency = URGENCY_HIGH, .allows_sources = true },
    { 0 },
};
