/* The routes that make a batch and add members to an open one. */
#include "base/json/write.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/api/keys.h"

struct post {
    struct list own; /* first, for keys_resolve; it holds just the next member */
    struct creation creation;
    struct new_members members;
    bool stays_open;
    bool has_open_option; /* an addition with it may go to a batch that is sealed */

    /* These are only for a new batch. */
    const char *name;
    bool allows_failures;
    bool has_failure_option;
    struct callbacks callbacks;
};

/* One run of the operation. */
struct posting {
    struct txn *txn;
    struct batch *batch;
    int64_t added;
};

static struct post *read_post(struct request *request, struct fields *body, const char *key_scope)
{
    struct post *post = NEW_INPUT(post, request);

    post->own = list_of(request->arena, &post->creation);
    keys_read(&post->creation, request, body, request->body, key_scope);
    new_members_read(&post->members, request, body);
    post->stays_open = fields_bool(body, "open", false);
    post->has_open_option = fields_has(body, "open");
    return post;
}

static void read_new(struct request *request, struct fields *body)
{
    struct post *post = read_post(request, body, BATCH_KEY_SCOPE);

    post->name = fields_text(body, "name", BATCH_MAX_NAME);
    post->allows_failures = fields_bool(body, "allow_failures", false);
    post->has_failure_option = fields_has(body, "allow_failures");
    post->callbacks = callbacks_read(body);
    if (!post->stays_open && !fields_has(body, "jobs") && !fields_has(body, "messages"))
        fields_require(body, "jobs");
}

static void read_items(struct request *request, struct fields *body)
{
    int64_t id = uuid_to_id(request->params[0]);

    read_post(request, body, arena_printf(request->arena, BATCH_KEY_SCOPE "/%" PRId64, id));
    if (!fields_has(body, "jobs") && !fields_has(body, "messages"))
        fields_require(body, "jobs");
}

static void answer(struct request *request, const struct posting *posting)
{
    const struct post *post = INPUT_OF(post, &request->op);
    struct buf *out = &request->op.reply;

    batch_view_put_unclosed(out, posting->batch, false);
    json_put_int(out, "added", posting->added);
    json_put_int(out, "repeated",
                 (int64_t)(post->members.jobs.count + post->members.messages.count) -
                     posting->added);
    json_end_object(out);
}

static void answer_for_pruned(struct buf *out, const struct creation *creation)
{
    json_begin_object(out, NULL);
    json_put_text(out, "id", uuid_of_id(out->arena, creation->id));
    json_put_text(out, "state", creation->last_state);
    json_put_text(out, "key", creation->key);
    json_put_bool(out, "pruned", true);
    json_end_object(out);
}

static void make_batch(void *context, struct request *request)
{
    struct batches *batches = AS_FEATURE(batches, request->op.context);
    const struct post *post = INPUT_OF(post, &request->op);
    const char *tenant = request->caller->tenant;
    struct posting *posting = context;
    struct txn *txn = posting->txn;

    if (!post->creation.is_new ||
        !callbacks_use_queues(batches->jobs, txn, tenant, &post->callbacks, &request->op.err))
        return;

    posting->batch = arena_alloc(txn->arena, sizeof *posting->batch);
    *posting->batch = (struct batch){
        .id = post->creation.id,
        .tenant = tenant,
        .name = post->name,
        .idempotency_key = post->creation.key,
        .allows_failures = post->allows_failures,
        .has_failure_option = post->has_failure_option,
        .is_sealed = !post->stays_open,
        .round = 1,
        .created_at = txn->now_ms,
    };
    posting->added = new_members_add(batches, txn, request, posting->batch, &post->members);
}

static void run_new(struct txn *txn, struct op *op)
{
    struct request *request = request_of(op);
    const struct post *post = INPUT_OF(post, op);
    struct list only = list_of(txn->arena, op);
    struct posting posting = { .txn = txn };

    keys_resolve_checked(txn, &only, make_batch, &posting);
    if (op->err.rc != RC_OK)
        return;

    if (post->creation.is_new) {
        callback_store_insert(txn, posting.batch->id, post->callbacks);
        batch_counts_settle(op->context, txn, posting.batch);
    } else {
        posting.batch =
            batch_store_find(txn, request->caller->tenant, post->creation.id, DB_NO_LOCK);
    }

    if (posting.batch != NULL)
        answer(request, &posting);
    else
        answer_for_pruned(&op->reply, &post->creation);
}

/* An item that is running cannot know that its batch has been cancelled, and what it adds must not
 * be lost. */
static bool may_join_cancelled(const struct post *post)
{
    return post->has_open_option && post->members.content == BATCH_OF_JOBS &&
           post->members.steps.count == 0;
}

static void add_members(void *context, struct request *request)
{
    const struct post *post = INPUT_OF(post, &request->op);
    struct posting *posting = context;
    struct batch *batch = posting->batch;

    if (!post->creation.is_new)
        return;
    if (batch->cancelled_by != NULL ? !may_join_cancelled(post)
                                    : batch->is_sealed && !post->has_open_option) {
        err_coded(&request->op.err, RC_CONFLICT, "wrong_state", "%s",
                  batch->cancelled_by != NULL
                      ? "the batch is cancelled, so no items can be added"
                      : "the batch is sealed; to add items anyway, say whether it is \"open\" "
                        "afterwards");
        return;
    }

    posting->added =
        new_members_add(request->op.context, posting->txn, request, batch, &post->members);
    if (request->op.err.rc != RC_OK || (batch->finished_at != 0 && posting->added == 0))
        return;
    if (post->has_open_option)
        batch->is_sealed = !post->stays_open;
    if (batch->finished_at != 0 && batch->cancelled_by == NULL)
        batch_resume(batch);
}

static void run_items(struct txn *txn, struct op *op)
{
    const struct batches *batches = AS_FEATURE(batches, op->context);
    const struct post *post = INPUT_OF(post, op);
    struct list only = list_of(txn->arena, op);
    struct posting posting = { txn, route_find_batch(txn, request_of(op), DB_LOCK), 0 };

    if (posting.batch == NULL)
        return;
    keys_resolve_checked(txn, &only, add_members, &posting);
    if (op->err.rc != RC_OK)
        return;

    /* An addition has no record of its own, so its key lasts only for the key retention. */
    if (post->creation.is_new && post->creation.key != NULL) {
        struct key_row key = {
            .name = post->creation.full_name,
            .expires_at = txn->now_ms + batches->jobs->settings->key_retention_ms,
        };
        struct list keys = list_of(txn->arena, &key);

        keys_release(txn, &keys);
    }
    batch_counts_settle(op->context, txn, posting.batch);
    op->has_created = posting.added > 0;
    answer(request_of(op), &posting);
}

static const struct op_kind items_kind = { .stage = STAGE_BATCHES, .run = run_items };

const struct route batch_post_routes[] = {
    { "POST", "/v1/batches", MAY_POST, .read = read_new, .kind = OP_WRITE(run_new),
      .urgency = URGENCY_BULK, .allows_sources = true },
    { "POST", "/v1/batches/{id}/items", MAY_POST, .read = read_items, .kind = &items_kind,
      .urgency = URGENCY_BULK, .allows_sources = true },
    { 0 },
};
