/* The route that posts jobs. The operation's input is a list of drafts. */
#include "core/jobs/routes/routes.h"

#include "core/jobs/draft.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/view.h"

static void read_job(void *drafts, struct request *request, struct fields *item, struct slice json)
{
    list_append(drafts, draft_read_job(request, item, json, request->params[0]));
}

static void read_post(struct request *request, struct fields *none)
{
    struct list *drafts = NEW_INPUT(list, request);

    *drafts = list_in(request->arena);
    route_read_queue(request, none);
    if (fields_ok(none))
        request_items(request, read_job);
}

static void make_jobs(struct txn *txn, struct request *request, struct list *made,
                      struct map *by_id)
{
    LIST_EACH (struct draft, draft, request->op.input) {
        if (!draft->creation.is_new)
            continue;

        struct job *job = draft_make_job(draft, txn, request->caller->tenant, request->params[0]);

        list_append(made, job);
        map_put_id(by_id, job->id, job);
    }
}

static void answer(struct txn *txn, struct request *request, const struct map *by_id)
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

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct list accepted = list_in(txn->arena);
    struct list made = list_in(txn->arena);
    struct map by_id = map_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct request *request = request_of(op);

        if (jobs_use_queue(jobs, txn, request->caller->tenant, request->params[0], &op->err))
            list_append(&accepted, op);
    }

    keys_resolve(txn, &accepted);
    LIST_EACH (struct op, op, &accepted) {
        if (op->err.rc == RC_OK)
            make_jobs(txn, request_of(op), &made, &by_id);
    }
    jobs_save(jobs, txn, &made);

    struct db_args repeated_ids = draft_repeated_ids(txn, &accepted, &by_id);
    struct list repeated = job_store_fetch(txn, repeated_ids, DB_NO_LOCK);

    LIST_EACH (struct job, job, &repeated)
        map_put_id(&by_id, job->id, job);
    LIST_EACH (struct op, op, &accepted) {
        if (op->err.rc == RC_OK)
            answer(txn, request_of(op), &by_id);
    }
}

static const struct op_kind post_kind = { .run_all = run_posts };

const struct route post_routes[] = {
    { "POST", "/v1/queues/{queue}/jobs", MAY_POST, .read = read_post, .kind = &post_kind,
      .takes_items = true, .allows_sources = true },
    { 0 },
};
