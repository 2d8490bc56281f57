#include "base/text/text.h"
#include "batches/steps.h"
#include "messages/intake/intake.h"

struct addition {
    struct batches *batches;
    struct txn *txn;
    const struct batch *batch;
    const struct new_members *members;
    const char *queue; /* for the jobs that name none; may be NULL */
    struct new_steps steps;
    struct intake intake; /* for messages */
    int64_t count;
};

static void read_job(void *context, struct request *request, struct fields *item, struct slice json)
{
    struct new_members *members = context;

    /* A key's scope is the queue, which may not be known before the batch is read. */
    struct draft *draft = draft_read_job(request, item, json, "");

    draft->queue = fields_text(item, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(item, "queue", draft->queue);
    if (fields_has(item, "unique"))
        fields_refuse(item, "unique", "cannot be given in a batch, which counts each of its items");
    new_steps_read(members, draft, item);
    list_append(&members->jobs, draft);
}

static void read_message(void *context, struct request *request, struct fields *item,
                         struct slice json)
{
    const struct batches *batches = AS_FEATURE(batches, request->op.context);
    struct message_draft *input = arena_zalloc(request->arena, sizeof *input);
    struct new_members *members = context;

    message_draft_read(input, batches->messages->settings, request, item, json);
    new_steps_read(members, &input->draft, item);
    list_append(&members->messages, input);
}

void new_members_read(struct new_members *members, struct request *request, struct fields *body)
{
    members->jobs = list_in(request->arena);
    members->messages = list_in(request->arena);
    members->steps = list_in(request->arena);
    members->queue = fields_text(body, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(body, "queue", members->queue);

    if (fields_has(body, "jobs") || members->queue != NULL)
        members->content |= BATCH_OF_JOBS;
    if (fields_has(body, "messages"))
        members->content |= BATCH_OF_MESSAGES;

    request->idempotency_key = NULL; /* the header is the request's key, and not its items' */
    request_inner_items(request, body, "jobs", read_job, members);
    request_inner_items(request, body, "messages", read_message, members);
}

/* Makes sure that the jobs' queues exist, and gives their keys their scopes. */
static enum rc prepare_jobs(const struct addition *addition, struct request *request)
{
    const char *tenant = request->caller->tenant;
    struct jobs *jobs = addition->batches->jobs;
    struct txn *txn = addition->txn;
    struct err *err = &request->op.err;

    if (addition->queue != NULL && !jobs_use_queue(jobs, txn, tenant, addition->queue, err))
        return err->rc;

    LIST_EACH (struct draft, draft, &addition->members->jobs) {
        const char *queue = text_or(draft->queue, addition->queue);

        if (queue == NULL) {
            err_set(err, RC_INVALID, "\"queue\" is required, unless each job has its own");
            return err_at(err, "/queue");
        }
        if (draft->queue != NULL && !jobs_use_queue(jobs, txn, tenant, queue, err))
            return err->rc;
        if (draft->creation.key != NULL)
            draft->creation.full_name =
                keys_full_name(txn->arena, tenant, queue, draft->creation.key);
    }
    return RC_OK;
}

static void count_new(struct addition *addition, const struct list *drafts)
{
    LIST_EACH (struct draft, draft, drafts) {
        draft->batch_id = addition->batch->id;
        addition->count += draft->creation.is_new ? 1 : 0;
    }
}

/* Runs once it is known which items are new, and before any of their keys is stored. */
static void check_members(void *context, struct request *request)
{
    struct addition *addition = context;
    const struct new_members *members = addition->members;
    int64_t total = batch_total(addition->batch);

    count_new(addition, &members->jobs);
    count_new(addition, &members->messages);
    if (total + addition->count > BATCH_MAX_ITEMS) {
        err_set(&request->op.err, RC_TOO_LARGE,
                "the batch has %" PRId64
                " items, and the limit is %d; put the rest in another batch",
                total, BATCH_MAX_ITEMS);
    } else if (new_steps_check_keys(&addition->steps, &request->op.err) == RC_OK &&
               members->messages.count > 0) {
        intake_add(&addition->intake, &members->messages, INTAKE_FAIL_MESSAGE, &request->op.err);
    }
}

/* Runs once the keys of the jobs are resolved. */
static void add_messages(void *context, struct request *request)
{
    struct addition *addition = context;
    const struct list *drafts = &addition->members->messages;

    if (drafts->count == 0) {
        check_members(addition, request);
        return;
    }
    addition->intake = intake_open(addition->batches->messages, addition->txn, drafts);
    keys_resolve_inner(addition->txn, request, drafts, "messages", check_members, addition);
    intake_close(&addition->intake);
}

/* The jobs are stored as skipped, so that a retry of the batch runs them. */
static void skip_new_jobs(const struct addition *addition, const struct list *made)
{
    struct txn *txn = addition->txn;
    struct db_args ids = db_args_in(txn->arena, made->count);

    LIST_EACH (struct job, job, made)
        db_args_add(&ids, db_int(job->id));

    struct list stored = job_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct job, job, &stored)
        job_skip(job, moment_of(txn), addition->batch->cancelled_by);
    jobs_save(addition->batches->jobs, txn, &stored);
}

static void add_jobs(const struct addition *addition, const char *tenant)
{
    struct txn *txn = addition->txn;
    struct list made = list_in(txn->arena);

    LIST_EACH (struct draft, draft, &addition->members->jobs) {
        if (draft->creation.is_new)
            list_append(&made,
                        draft_make_job(draft, txn, tenant, text_or(draft->queue, addition->queue)));
    }
    jobs_save(addition->batches->jobs, txn, &made);
    if (addition->batch->cancelled_by != NULL)
        skip_new_jobs(addition, &made);
}

int64_t new_members_add(struct batches *batches, struct txn *txn, struct request *request,
                        struct batch *batch, const struct new_members *members)
{
    struct addition addition = {
        .batches = batches,
        .txn = txn,
        .batch = batch,
        .members = members,
        .queue = text_or(members->queue, batch->queue),
    };

    if (members->content == BATCH_IS_EMPTY ||
        new_steps_check(&addition.steps, txn, batch, members, &request->op.err) != RC_OK ||
        prepare_jobs(&addition, request) != RC_OK)
        return 0;

    keys_resolve_inner(txn, request, &members->jobs, "jobs", add_messages, &addition);
    if (request->op.err.rc != RC_OK)
        return 0;
    add_jobs(&addition, request->caller->tenant);
    new_steps_store(&addition.steps, txn, batch);

    /* One bad phone number says nothing about the next message, but one failed job may. */
    if (batch->content == BATCH_IS_EMPTY && !batch->has_failure_option)
        batch->allows_failures = batch->allows_failures || members->content == BATCH_OF_MESSAGES;
    batch->content |= members->content;
    batch->queue = text_or(batch->queue, addition.queue);
    return addition.count;
}
