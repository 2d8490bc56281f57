#include "batches/batches.h"
#include "messages/intake/intake.h"

struct addition {
    struct batches *batches;
    struct txn *txn;
    const struct batch *batch;
    const struct part *part;
    struct intake intake; /* for messages */
    int64_t count;
};

static void read_job(void *context, struct request *request, struct fields *item, struct slice json)
{
    struct part *part = context;

    /* A key's scope is the queue, which may not be known before the batch is read. */
    list_append(&part->drafts, draft_read_job(request, item, json, ""));
}

static void read_message(void *context, struct request *request, struct fields *item,
                         struct slice json)
{
    const struct batches *batches = AS_FEATURE(batches, request->op.context);
    struct message_draft *asked = arena_zalloc(request->arena, sizeof *asked);
    struct part *part = context;

    message_draft_read(asked, batches->messages->settings, request, item, json);
    list_append(&part->drafts, asked);
}

void part_read(struct part *part, struct request *request, struct fields *body)
{
    part->drafts = list_in(request->arena);
    part->queue = fields_text(body, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(body, "queue", part->queue);

    if (fields_has(body, "jobs") || part->queue != NULL)
        part->content = HOLDS_JOBS;
    if (fields_has(body, "messages") && part->content == HOLDS_JOBS)
        fields_refuse(body, "messages", "cannot be given together with \"queue\" or \"jobs\"");
    if (fields_has(body, "messages"))
        part->content = HOLDS_MESSAGES;

    request->idempotency_key = NULL; /* the header is the request's key, and not its items' */
    request_inner_items(request, body, "jobs", read_job, part);
    request_inner_items(request, body, "messages", read_message, part);
}

static enum rc check_fit(const struct batch *batch, const struct part *part, struct err *err)
{
    if (batch->content != HOLDS_NOTHING_YET && batch->content != part->content) {
        return err_coded(err, RC_CONFLICT, "mixed_batch", "this batch holds only %s",
                         batch->content == HOLDS_JOBS ? "jobs" : "messages");
    }
    if (part->content == HOLDS_JOBS && part->queue == NULL && batch->queue == NULL) {
        err_set(err, RC_INVALID, "\"queue\" is required for a batch's first jobs");
        return err_at(err, "/queue");
    }
    return RC_OK;
}

/* Runs once it is known which items are new, and before their keys are stored. */
static void vet(void *context, struct request *request)
{
    struct addition *addition = context;
    const struct part *part = addition->part;
    int64_t total = batch_total(addition->batch);

    LIST_EACH (struct draft, draft, &part->drafts) {
        draft->batch_id = addition->batch->id;
        addition->count += draft->creation.is_new ? 1 : 0;
    }

    if (total + addition->count > BATCH_MAX_ITEMS) {
        err_set(&request->op.err, RC_TOO_LARGE,
                "the batch has %" PRId64 " items, and may have %d; put the rest in another", total,
                BATCH_MAX_ITEMS);
    } else if (part->content == HOLDS_MESSAGES) {
        intake_add(&addition->intake, &part->drafts, BAR_FAILS_ALONE, &request->op.err);
    }
}

static void add_jobs(struct addition *addition, struct request *request, const char *queue)
{
    const struct list *drafts = &addition->part->drafts;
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
    keys_resolve_inner(txn, request, drafts, "jobs", vet, addition);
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
    const struct list *drafts = &addition->part->drafts;

    addition->intake = intake_open(addition->batches->messages, addition->txn, drafts);
    keys_resolve_inner(addition->txn, request, drafts, "messages", vet, addition);
    intake_close(&addition->intake);
}

int64_t part_add(struct batches *batches, struct txn *txn, struct request *request,
                 struct batch *batch, const struct part *part)
{
    struct addition addition = { .batches = batches, .txn = txn, .batch = batch, .part = part };
    const char *queue = part->queue != NULL ? part->queue : batch->queue;

    if (part->content == HOLDS_NOTHING_YET || check_fit(batch, part, &request->op.err) != RC_OK)
        return 0;

    if (part->content == HOLDS_JOBS)
        add_jobs(&addition, request, queue);
    else
        add_messages(&addition, request);
    if (request->op.err.rc != RC_OK)
        return 0;

    /* One bad number says nothing of the next, where one failed job may. */
    if (batch->content == HOLDS_NOTHING_YET && !batch->was_told_of_failures)
        batch->allows_failures = batch->allows_failures || part->content == HOLDS_MESSAGES;
    batch->content = part->content;
    if (batch->queue == NULL)
        batch->queue = queue;
    return addition.count;
}
