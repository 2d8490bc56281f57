#include "batches/batches.h"
#include "messages/intake/intake.h"

struct addition {
    struct batches *batches;
    struct txn *txn;
    const struct batch *batch;
    const struct new_members *members;
    struct intake intake; /* for messages */
    int64_t count;
};

static void read_job(void *context, struct request *request, struct fields *item, struct slice json)
{
    struct new_members *members = context;

    /* A key's scope is the queue, which may not be known before the batch is read. */
    list_append(&members->drafts, draft_read_job(request, item, json, ""));
}

static void read_message(void *context, struct request *request, struct fields *item,
                         struct slice json)
{
    const struct batches *batches = AS_FEATURE(batches, request->op.context);
    struct message_draft *input = arena_zalloc(request->arena, sizeof *input);
    struct new_members *members = context;

    message_draft_read(input, batches->messages->settings, request, item, json);
    list_append(&members->drafts, input);
}

void new_members_read(struct new_members *members, struct request *request, struct fields *body)
{
    members->drafts = list_in(request->arena);
    members->queue = fields_text(body, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(body, "queue", members->queue);

    if (fields_has(body, "jobs") || members->queue != NULL)
        members->content = BATCH_OF_JOBS;
    if (fields_has(body, "messages") && members->content == BATCH_OF_JOBS)
        fields_refuse(body, "messages", "cannot be given together with \"queue\" or \"jobs\"");
    if (fields_has(body, "messages"))
        members->content = BATCH_OF_MESSAGES;

    request->idempotency_key = NULL; /* the header is the request's key, and not its items' */
    request_inner_items(request, body, "jobs", read_job, members);
    request_inner_items(request, body, "messages", read_message, members);
}

static enum rc check_fit(const struct batch *batch, const struct new_members *members,
                         struct err *err)
{
    if (batch->content != BATCH_IS_EMPTY && batch->content != members->content) {
        return err_coded(err, RC_CONFLICT, "mixed_batch", "this batch holds only %s",
                         batch->content == BATCH_OF_JOBS ? "jobs" : "messages");
    }
    if (members->content == BATCH_OF_JOBS && members->queue == NULL && batch->queue == NULL) {
        err_set(err, RC_INVALID, "\"queue\" is required for a batch's first jobs");
        return err_at(err, "/queue");
    }
    return RC_OK;
}

/* Runs once it is known which items are new, and before their keys are stored. */
static void check_members(void *context, struct request *request)
{
    struct addition *addition = context;
    const struct new_members *members = addition->members;
    int64_t total = batch_total(addition->batch);

    LIST_EACH (struct draft, draft, &members->drafts) {
        draft->batch_id = addition->batch->id;
        addition->count += draft->creation.is_new ? 1 : 0;
    }

    if (total + addition->count > BATCH_MAX_ITEMS) {
        err_set(&request->op.err, RC_TOO_LARGE,
                "the batch has %" PRId64
                " items, and the limit is %d; put the rest in another batch",
                total, BATCH_MAX_ITEMS);
    } else if (members->content == BATCH_OF_MESSAGES) {
        intake_add(&addition->intake, &members->drafts, INTAKE_FAIL_MESSAGE, &request->op.err);
    }
}

static void add_jobs(struct addition *addition, struct request *request, const char *queue)
{
    const struct list *drafts = &addition->members->drafts;
    const char *tenant = request->caller->tenant;
    struct jobs *jobs = addition->batches->jobs;
    struct txn *txn = addition->txn;
    struct list made = list_in(txn->arena);

    if (!jobs_use_queue(jobs, txn, tenant, queue, &request->op.err))
        return;
    LIST_EACH (struct creation, creation, drafts) {
        if (creation->key != NULL)
            creation->full_name = keys_full_name(txn->arena, tenant, queue, creation->key);
    }
    keys_resolve_inner(txn, request, drafts, "jobs", check_members, addition);
    if (request->op.err.rc != RC_OK)
        return;

    LIST_EACH (struct draft, draft, drafts) {
        if (draft->creation.is_new)
            list_append(&made, draft_make_job(draft, txn, tenant, queue));
    }
    jobs_save(jobs, txn, &made);
}

static void add_messages(struct addition *addition, struct request *request)
{
    const struct list *drafts = &addition->members->drafts;

    addition->intake = intake_open(addition->batches->messages, addition->txn, drafts);
    keys_resolve_inner(addition->txn, request, drafts, "messages", check_members, addition);
    intake_close(&addition->intake);
}

int64_t new_members_add(struct batches *batches, struct txn *txn, struct request *request,
                        struct batch *batch, const struct new_members *members)
{
    struct addition addition = {
        .batches = batches, .txn = txn, .batch = batch, .members = members
    };
    const char *queue = members->queue != NULL ? members->queue : batch->queue;

    if (members->content == BATCH_IS_EMPTY || check_fit(batch, members, &request->op.err) != RC_OK)
        return 0;

    if (members->content == BATCH_OF_JOBS)
        add_jobs(&addition, request, queue);
    else
        add_messages(&addition, request);
    if (request->op.err.rc != RC_OK)
        return 0;

    /* One bad phone number says nothing about the next message, but one failed job may. */
    if (batch->content == BATCH_IS_EMPTY && !batch->has_failure_option)
        batch->allows_failures = batch->allows_failures || members->content == BATCH_OF_MESSAGES;
    batch->content = members->content;
    if (batch->queue == NULL)
        batch->queue = queue;
    return addition.count;
}
