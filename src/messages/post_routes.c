/* Posting messages, and waiting for them to leave the queue. */
#include "messages/routes.h"

#include "jobs/draft.h"
#include "messages/store.h"
#include "messages/view.h"

#define LONGEST_WAIT_MS MINUTE_MS
#define LONGEST_TTL_MS YEAR_MS

/* How many of a request's messages one look at the store covers, while it waits. */
#define WATCH_SLICE 256

struct message_draft {
    struct draft draft; /* first, for keys_resolve */
    struct message message;
    bool is_awaited;
};

struct post {
    struct list drafts;   /* first, for keys_resolve */
    size_t settled_count; /* while it waits: the drafts before this one need no more looking at */
};

static void read_on_unknown(struct fields *item, struct draft *draft)
{
    static const char *const choices[] = { "retry", "hold" };
    int fallback = (draft->flags & JOB_HOLDS_UNKNOWN) != 0;

    if (fields_choice(item, "on_unknown", choices, COUNT_OF(choices), fallback) == 1)
        draft->flags |= JOB_HOLDS_UNKNOWN;
    else
        draft->flags &= ~JOB_HOLDS_UNKNOWN;
}

static void read_message(struct request *request, struct fields *item, struct slice json)
{
    const struct messages *messages = request->op.context;
    struct post *post = request->op.input;
    struct message_draft *asked = arena_zalloc(request->arena, sizeof *asked);
    struct message *message = &asked->message;
    struct draft *draft = &asked->draft;

    message->tenant = request->caller->tenant;
    message->channel = fields_choice(item, "channel", channel_names, CHANNEL_COUNT, CHANNEL_SMS);
    message->recipient = message_read_phone(messages->settings, item, "to");
    message->body = fields_text(item, "text", MESSAGE_MAX_TEXT);
    message->kind = fields_choice(item, "kind", message_kind_names, KIND_COUNT, KIND_NOTICE);

    const struct kind_defaults *defaults = &kind_defaults[message->kind];

    draft->payload = slice_of("");
    draft->priority = defaults->priority;
    draft->flags = defaults->job_flags;
    draft->ttl_ms = fields_duration(item, "ttl", 1, LONGEST_TTL_MS, defaults->ttl_ms);
    read_on_unknown(item, draft);
    draft_read(draft, request, item, json, MESSAGE_KEY_SCOPE);

    /* The message is found by it, so its job need not be. */
    message->reference = draft->reference;
    draft->reference = NULL;

    int64_t wait_ms = fields_duration(item, "wait", 0, LONGEST_WAIT_MS, 0);

    asked->is_awaited = wait_ms > 0;
    request_allow_wait(request, wait_ms);
    fields_require(item, "to");
    fields_require(item, "text");
    list_append(&post->drafts, asked);
}

static void read_post(struct request *request, struct fields *none)
{
    const struct messages *messages = request->op.context;
    const char *tenant = request->caller->tenant;
    struct post *post = request_new_input(request, sizeof *post);

    post->drafts = list_in(request->arena);
    request_items(request, read_message);
    if (fields_ok(none) && message_settings_provider(messages->settings, tenant) == NULL) {
        err_coded(none->err, RC_CONFLICT, "no_provider",
                  "no provider in the settings serves the tenant %s", tenant);
    }
}

static void answer(struct request *request, const struct map *by_id)
{
    const struct post *post = request->op.input;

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

/* The ids of the operations' drafts, each once: all of them, or the slice that each is to look at
 * next. */
static struct db_args ids_of(struct txn *txn, const struct list *ops, bool only_next_slice)
{
    struct list creations = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct post *post = op->input;
        size_t end = only_next_slice ? slice_end(post) : post->drafts.count;

        for (size_t i = only_next_slice ? post->settled_count : 0; i < end; i++)
            list_append(&creations, post->drafts.items[i]);
    }
    return keys_distinct_ids(txn, &creations);
}

/* Moves on through the next slice. Gives the id of an awaited message that is still queued, or 0.
 */
static int64_t find_queued(struct post *post, const struct map *queued)
{
    for (size_t end = slice_end(post); post->settled_count < end; post->settled_count++) {
        const struct message_draft *asked = post->drafts.items[post->settled_count];

        if (asked->is_awaited && map_get_id(queued, asked->draft.creation.id) != NULL)
            return asked->draft.creation.id;
    }
    return 0;
}

static void look_again_from_the_start(void *subject, bool committed)
{
    struct post *post = subject;

    if (!committed)
        post->settled_count = 0;
}

static void run_watches(struct txn *txn, const struct list *ops)
{
    struct list watched = message_store_fetch(txn, ids_of(txn, ops, true));
    struct map queued = map_in(txn->arena);
    struct list finished = list_in(txn->arena);
    struct map by_id = map_in(txn->arena);

    LIST_EACH (struct message, message, &watched) {
        if (message->state == MESSAGE_QUEUED)
            map_put_id(&queued, message->id, message);
    }

    LIST_EACH (struct op, op, ops) {
        struct post *post = op->input;
        int64_t queued_id = find_queued(post, &queued);

        txn_on_end(txn, look_again_from_the_start, post);
        if (post->settled_count == post->drafts.count || !txn_may_wait(txn, op))
            list_append(&finished, op);
        else
            txn_wait(op, message_topic(queued_id), queued_id == 0 ? 0 : UNLIMITED);
    }

    message_store_load(txn, ids_of(txn, &finished, false), &by_id);
    LIST_EACH (struct op, op, &finished)
        answer(request_of(op), &by_id);
}

static const struct op_kind watch_kind = { .stage = STAGE_WATCH, .run_all = run_watches };

static void make_messages(struct txn *txn, const struct post *post, struct list *made)
{
    LIST_EACH (struct message_draft, asked, &post->drafts) {
        if (!asked->draft.creation.is_new)
            continue;

        struct message *message = arena_alloc(txn->arena, sizeof *message);

        *message = asked->message;
        message->job = draft_make_job(&asked->draft, txn, message->tenant, SMS_QUEUE);
        message->id = message->job->id;
        message->state = MESSAGE_QUEUED;
        list_append(made, message);
    }
}

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    const struct messages *messages = first->context;
    struct list made = list_in(txn->arena);
    struct list jobs = list_in(txn->arena);
    struct map by_id = map_in(txn->arena);

    keys_resolve(txn, ops);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc == RC_OK)
            make_messages(txn, op->input, &made);
    }

    LIST_EACH (struct message, message, &made) {
        message_store_count(txn, message, 1);
        map_put_id(&by_id, message->id, message);
        list_append(&jobs, message->job);
    }
    message_store_write(txn, DB_INSERT, &made);
    jobs_save(messages->jobs, txn, &jobs);

    message_store_load(txn, draft_repeated_ids(txn, ops, &by_id), &by_id);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc == RC_OK && txn_may_wait(txn, op))
            txn_continue(op, &watch_kind);
        else if (op->err.rc == RC_OK)
            answer(request_of(op), &by_id);
    }
}

static const struct op_kind post_kind = { .run_all = run_posts };

static const struct route routes[] = {
    { "POST", "/v1/messages", ROLE_APP, .read = read_post, .kind = &post_kind,
      .takes_items = true },
};

const struct routes message_post_routes = { routes, COUNT_OF(routes) };
