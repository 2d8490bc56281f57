/* The route that groups a queue's dead letters by name and cause. It reads them all, on a reader.
 */
#include "core/jobs/routes/routes.h"

#include <stdlib.h>

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/causes.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"

#define JOBS_PER_READ 1000

/* Further names are counted with the jobs that have none. */
#define MOST_NAMES 200

/* The failures of the jobs with one name. */
struct named_causes {
    const char *name; /* "" for none */
    struct causes causes;
    int64_t count;
};

struct failures {
    struct list names;
    struct map by_name;
};

static const struct db_column columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct job, error_class, CLASS_COUNT, COLUMN_FIXED),
    JOB_COLUMN(error, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_jobs", struct job, columns);

static struct named_causes *causes_of(struct failures *failures, const char *name)
{
    struct arena *arena = failures->names.arena;

    if (failures->names.count >= MOST_NAMES && map_get(&failures->by_name, slice_of(name)) == NULL)
        name = "";

    struct named_causes *found = map_get(&failures->by_name, slice_of(name));

    if (found == NULL) {
        found = arena_alloc(arena, sizeof *found);
        *found = (struct named_causes){ arena_strdup(arena, name), causes_in(arena), 0 };
        map_put(&failures->by_name, slice_of(name), found);
        list_append(&failures->names, found);
    }
    return found;
}

/* Returns the id to go on after, or 0 at the end. */
static int64_t add_some(struct txn *txn, struct failures *failures, const struct request *request,
                        int64_t after_id)
{
    struct arena *scratch = arena_new();
    struct list failed =
        db_select(txn->db, scratch, &table,
                  BY_OUTCOME "WHERE tenant = ? AND queue = ? AND outcome = ? AND {last_id} > ?"
                             " ORDER BY {last_id} LIMIT ?",
                  DB_ARGS(db_text(request->caller->tenant), db_text(request->params[0]),
                          db_int(JOB_FAILED), db_int(after_id), db_int(JOBS_PER_READ)));

    LIST_EACH (struct job, job, &failed) {
        struct named_causes *own = causes_of(failures, text_or(job->name, ""));

        own->count++;
        causes_add(&own->causes, scratch,
                   (struct cause){ job->error_class, job->error, 1, job->id });
        after_id = job->id;
    }
    arena_free(scratch);
    return failed.count == JOBS_PER_READ ? after_id : 0;
}

static int most_first(const void *a, const void *b)
{
    const struct named_causes *left = *(void *const *)a;
    const struct named_causes *right = *(void *const *)b;

    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return strcmp(left->name, right->name);
}

static void put_causes(struct buf *out, struct named_causes *own, bool is_masked)
{
    enum masking masking = is_masked ? MASK_ERRORS : MASK_NOTHING;

    causes_sort(&own->causes);
    LIST_EACH (struct cause, cause, &own->causes.list) {
        json_begin_object(out, NULL);
        json_put_text(out, "name",
                      *own->name == '\0' ? NULL : mask_if(out->arena, own->name, is_masked));
        json_put_text(out, "class", error_class_names[cause->class]);
        json_put_text(out, "error", history_shown_error(out->arena, cause->error, masking));
        json_put_int(out, "count", cause->count);
        json_put_id(out, "example", cause->example_id);
        json_end_object(out);
    }
}

static void run_failures(struct txn *txn, struct op *op)
{
    const struct request *request = request_of(op);
    struct failures failures = { list_in(txn->arena), map_in(txn->arena) };
    int64_t after_id = 0;

    do {
        after_id = add_some(txn, &failures, request, after_id);
    } while (after_id != 0);
    qsort(list_slots(&failures.names), failures.names.count, sizeof(void *), most_first);

    page_begin(&op->reply);
    LIST_EACH (struct named_causes, own, &failures.names)
        put_causes(&op->reply, own, caller_is_masked(request->caller));
    page_end(&op->reply, NULL);
}

const struct route failure_routes[] = {
    { "GET", "/v1/queues/{queue}/failures", MAY_READ, .read = route_read_queue,
      .kind = OP_READ(run_failures) },
    { 0 },
};
