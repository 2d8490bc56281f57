/* The route that posts jobs. All the posts of one commit share a few statements. */
#include "core/jobs/routes/routes.h"

#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/unique.h"
#include "core/jobs/view.h"

struct posts {
    struct txn *txn;
    struct list accepted; /* the operations */
    struct uniques uniques;
    struct list made;
    struct map by_id; /* the jobs whose state is known without reading them */
};

static void read_job(void *drafts, struct request *request, struct fields *item, struct slice json)
{
    struct draft *draft = draft_read_job(request, item, json, request->params[0]);

    draft_read_unique(draft, item);
    list_append(drafts, draft);
}

static void read_post(struct request *request, struct fields *none)
{
    struct list *drafts = NEW_INPUT(list, request);

    *drafts = list_in(request->arena);
    route_read_queue(request, none);
    if (fields_ok(none))
        request_items(request, read_job);
}

static void make_jobs(void *context, struct request *request)
{
    struct posts *posts = context;

    request->op.has_created = false;
    if (uniques_check(&posts->uniques, request) != RC_OK)
        return;

    LIST_EACH (struct draft, draft, request->op.input) {
        if (!draft->creation.is_new ||
            (draft->unique != NULL && uniques_merge(&posts->uniques, request, draft) != NULL))
            continue;

        struct job *job =
            draft_make_job(draft, posts->txn, request->caller->tenant, request->params[0]);

        request->op.has_created = true;
        list_append(&posts->made, job);
        if (job->unique != NULL)
            uniques_add(&posts->uniques, job);
        if (!job_has_sequence(job))
            map_put_id(&posts->by_id, job->id, job);
    }
}

static void answer_post(struct txn *txn, struct request *request, const struct map *by_id)
{
    request_begin_items(request);
    LIST_EACH (struct draft, draft, request->op.input) {
        struct job *job = map_get_id(by_id, draft->creation.id);

        if (!keys_answer_briefly(request, &draft->creation,
                                 job ? job_state_names[job->state] : NULL))
            job_view_put(txn, &request->op.reply, job, VIEW_WHOLE);
    }
    request_end_items(request);
}

static void answer_all(struct txn *txn, void *subject)
{
    struct posts *posts = subject;
    struct db_args ids = draft_repeated_ids(txn, &posts->accepted, &posts->by_id);
    struct list others = job_store_fetch(txn, ids, DB_NO_LOCK);

    LIST_EACH (struct job, job, &others)
        map_put_id(&posts->by_id, job->id, job);
    LIST_EACH (struct op, op, &posts->accepted) {
        if (op->err.rc == RC_OK)
            answer_post(txn, request_of(op), &posts->by_id);
    }
}

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct posts *posts = arena_alloc(txn->arena, sizeof *posts);

    *posts = (struct posts){
        .txn = txn,
        .accepted = list_in(txn->arena),
        .made = list_in(txn->arena),
        .by_id = map_in(txn->arena),
    };
    LIST_EACH (struct op, op, ops) {
        const struct request *request = request_of(op);

        if (jobs_use_queue(jobs, txn, request->caller->tenant, request->params[0], &op->err))
            list_append(&posts->accepted, op);
    }

    posts->uniques = uniques_lock(jobs, txn, &posts->accepted);
    keys_resolve_checked(txn, &posts->accepted, make_jobs, posts);
    uniques_save(&posts->uniques);
    jobs_save(jobs, txn, &posts->made);

    /* Whether a job in a sequence is blocked is known only once the sequences have been changed. */
    if (posts->by_id.count < posts->made.count)
        txn_defer(txn, SEQUENCES_STAGE, answer_all, posts);
    else
        answer_all(txn, posts);
}

static const struct op_kind post_kind = { .run_all = run_posts };

const struct route post_routes[] = {
    { "POST", "/v1/queues/{queue}/jobs", MAY_POST, .read = read_post, .kind = &post_kind,
      .takes_items = true, .allows_sources = true },
    { 0 },
};
