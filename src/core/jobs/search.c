#include "core/api/search.h"
#include "base/text/text.h"
#include "core/api/keys.h"
#include "core/engine/counters.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"

#define TAGGED_PER_READ 500

/* Here and below, `queues` is a list of struct counts. */
static void add_class(struct search *search, const struct list *queues, enum error_class class)
{
    struct search_index *index =
        search_add_index(search, DB_BY_INDEX("bida_jobs_by_class"),
                         "tenant = ? AND queue = ? AND error_class <> 0 AND error_class = ?");

    search_match(search, "error_class", db_int(class));
    LIST_EACH (struct counts, queue, queues) {
        search_add_range(index,
                         DB_ARGS(db_text(queue->tenant), db_text(queue->subject), db_int(class)));
    }
}

static void add_label(struct search *search, const char *index_name, const char *column,
                      const char *tenant, const char *value)
{
    const char *condition = arena_printf(search->txn->arena, "tenant = ? AND %s = ?", column);

    search_match(search, column, db_text(value));
    search_add_range(search_add_index(search, index_name, condition),
                     DB_ARGS(db_text(tenant), db_text(value)));
}

/* The few jobs that run are quicker to sort than to find among all those that wait. */
static void add_running(struct search *search, const char *tenant)
{
    static const char builtin_mark[] = { BUILTIN_QUEUE_MARK, '\0' };
    struct search_index *index =
        search_add_index(search, DB_BY_INDEX("bida_jobs_by_clock"), "state = ? AND clock_at > 0");

    index->order = "clock_at";
    search_match(search, "tenant", db_text(tenant));
    search_filter(search, "SUBSTR(queue, 1, 1) <> ?", DB_ARGS(db_text(builtin_mark)));
    search_add_range(index, DB_ARGS(db_int(JOB_RUNNING)));
}

/* Whether the queue has jobs of that outcome in the wanted state, which may be any. */
static bool has_jobs(const struct counts *queue, enum job_state outcome, enum job_state wanted)
{
    for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++) {
        bool is_wanted = wanted == JOB_UNSTORED || wanted == state;

        if (is_wanted && job_outcome_of(state) == outcome && queue->of[state] > 0)
            return true;
    }
    return false;
}

static void add_outcomes(struct search *search, const struct list *queues, enum job_state wanted)
{
    struct search_index *index = search_add_index(search, DB_BY_INDEX("bida_jobs_by_outcome"),
                                                  "tenant = ? AND queue = ? AND outcome = ?");

    LIST_EACH (struct counts, queue, queues) {
        for (enum job_state outcome = 0; outcome < JOB_STATE_COUNT; outcome++) {
            if (has_jobs(queue, outcome, wanted)) {
                search_add_range(index, DB_ARGS(db_text(queue->tenant), db_text(queue->subject),
                                                db_int(outcome)));
            }
        }
    }
}

static struct list wanted_queues(struct txn *txn, const struct job_filter *filter)
{
    struct list all = counters_list(txn, JOB_COUNTS, filter->tenant);
    struct list wanted = list_in(txn->arena);

    LIST_EACH (struct counts, queue, &all) {
        bool is_named = filter->queue == NULL || strcmp(filter->queue, queue->subject) == 0;

        if (is_named && !queue_is_builtin(queue->subject))
            list_append(&wanted, queue);
    }
    return wanted;
}

static bool is_unset_or(const char *wanted, const char *actual)
{
    return wanted == NULL || text_is(actual, wanted);
}

static bool passes(const struct job_filter *filter, const struct job *job)
{
    return strcmp(job->tenant, filter->tenant) == 0 && is_unset_or(filter->queue, job->queue) &&
           is_unset_or(filter->reference, job->reference) && is_unset_or(filter->name, job->name) &&
           is_unset_or(filter->group, job->group) &&
           (filter->state == JOB_UNSTORED || filter->state == job->state) &&
           (filter->class == CLASS_NONE || filter->class == job->error_class);
}

/* Returns how many of the jobs pass. */
static size_t add_passing(struct txn *txn, struct page *page, const struct job_filter *filter,
                          struct db_args ids)
{
    struct list found = job_store_fetch(txn, ids, DB_NO_LOCK);
    size_t count = 0;

    LIST_EACH (struct job, job, &found) {
        if (passes(filter, job)) {
            page_add(page, job->id);
            count++;
        }
    }
    return count;
}

static void search_by_key(struct txn *txn, struct page *page, const struct job_filter *filter)
{
    struct list queues = wanted_queues(txn, filter);
    struct db_args ids = db_args_in(txn->arena, queues.count);

    LIST_EACH (struct counts, queue, &queues) {
        const char *name = keys_full_name(txn->arena, filter->tenant, queue->subject, filter->key);

        db_args_add(&ids, db_int(keys_find(txn, name)));
    }
    db_ids_make_distinct(&ids);
    add_passing(txn, page, filter, ids);
}

static void search_by_tag(struct txn *txn, struct page *page, const struct job_filter *filter)
{
    struct page_request next = { page->request.before_id, TAGGED_PER_READ };
    struct arena *outer = txn->arena;
    size_t found = 0;

    while (next.before_id != 0 && found <= page->request.limit) {
        txn->arena = arena_new(); /* so that a million take no more memory than a few */

        struct db_args ids = job_store_tagged(txn, filter->tenant, filter->tag, next);

        next.before_id = ids.count < next.limit ? 0 : ids.values[ids.count - 1].integer;
        found += add_passing(txn, page, filter, ids);
        arena_free(txn->arena);
        txn->arena = outer;
    }
}

static void search_indexes(struct txn *txn, struct page *page, const struct job_filter *filter)
{
    struct search search = search_in(txn, "bida_jobs");
    struct list queues = wanted_queues(txn, filter);

    if (filter->queue != NULL)
        search_match(&search, "queue", db_text(filter->queue));
    if (filter->state != JOB_UNSTORED)
        search_match(&search, "state", db_int(filter->state));

    if (filter->reference != NULL)
        add_label(&search, DB_BY_INDEX("bida_jobs_by_reference"), "reference", filter->tenant,
                  filter->reference);
    if (filter->group != NULL)
        add_label(&search, DB_BY_INDEX("bida_jobs_by_group"), "group_name", filter->tenant,
                  filter->group);
    if (filter->name != NULL)
        add_label(&search, DB_BY_INDEX("bida_jobs_by_name"), "name", filter->tenant, filter->name);
    if (filter->state == JOB_RUNNING)
        add_running(&search, filter->tenant);
    if (filter->class != CLASS_NONE)
        add_class(&search, &queues, filter->class);
    add_outcomes(&search, &queues, filter->state);
    search_collect(&search, page);
}

void jobs_search(struct txn *txn, struct page *page, const struct job_filter *filter)
{
    if (filter->key != NULL)
        search_by_key(txn, page, filter);
    else if (filter->tag != NULL)
        search_by_tag(txn, page, filter);
    else
        search_indexes(txn, page, filter);
}

void jobs_search_members(struct txn *txn, struct page *page, const char *tenant, int64_t batch_id,
                         struct member_filter filter)
{
    struct search search = search_in(txn, "bida_jobs");
    struct search_index *index = search_add_index(&search, DB_BY_INDEX("bida_jobs_by_batch"),
                                                  "batch_id = ? AND standing = ?");

    for (enum member_status status = MEMBER_PENDING; status < MEMBER_STATUS_COUNT; status++) {
        if (filter.status == MEMBER_NONE || filter.status == status)
            search_add_range(index, DB_ARGS(db_int(batch_id), db_int(status)));
    }

    if (filter.class != CLASS_NONE) {
        struct list queues = counters_list(txn, JOB_COUNTS, tenant);

        add_class(&search, &queues, filter.class);
        search_match(&search, "batch_id", db_int(batch_id));
        if (filter.status != MEMBER_NONE)
            search_match(&search, "standing", db_int(filter.status));
    }
    search_collect(&search, page);
}
