#include "base/hash.h"
#include "batches/batches.h"

#define EXAMPLES_PER_READ 500

/* From this number up, each class has one number for its "other causes", and the rest are hashes.
 * Lower numbers were written by the migration. */
#define FIRST_CAUSE (INT64_C(1) << 62)

#define BY_CAUSE DB_BY_INDEX("bida_failures_by_cause")

/* A member that has failed or is stuck. */
struct failure {
    int64_t id; /* the job's */
    int64_t batch_id;
    int64_t cause;      /* a hash of its class and pattern; 0 if it is no longer a failure */
    int64_t error_hash; /* 32 bits, so that a million can be added up */

    /* These two are not stored. */
    bool was_stored;
    enum error_class class;
};

struct cause_count {
    int64_t batch_id;
    int64_t cause;
    int64_t total;
    int64_t error_hash_sum; /* tells whether all of them have the very same error */
    int64_t example_id;     /* not stored */
};

static const struct db_column failure_columns[] = {
    DB_COLUMN(struct failure, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct failure, batch_id, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct failure, cause, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct failure, error_hash, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_column count_columns[] = {
    DB_COLUMN(struct cause_count, batch_id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct cause_count, cause, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct cause_count, total, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct cause_count, error_hash_sum, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table failures_table =
    DB_TABLE("bida_failures", struct failure, failure_columns);
static const struct db_table counts_table =
    DB_TABLE("bida_causes", struct cause_count, count_columns);

static bool is_failure(const struct job *job)
{
    return job != NULL && (job->member_status == MEMBER_FAILED || member_is_stuck(job));
}

static int64_t hash_error(const struct job *job)
{
    return (uint32_t)hash_bytes(0, slice_of(cause_error_of(job)));
}

static int64_t hash_cause(struct arena *arena, const struct job *job)
{
    const char *pattern = cause_pattern(arena, cause_error_of(job));

    return (int64_t)(hash_bytes(hash_mix(job->error_class), slice_of(pattern)) >> 2) | FIRST_CAUSE;
}

void failures_note(struct txn *txn, struct failure_changes *changes, const struct job *before,
                   const struct job *after)
{
    const struct job *job = after == NULL ? before : after;

    if (!is_failure(before) && !is_failure(after))
        return;
    if (changes->list.count == 0)
        *changes = (struct failure_changes){ list_in(txn->arena), map_in(txn->arena) };

    struct failure *failure = map_get_id(&changes->by_id, job->id);

    if (failure == NULL) {
        failure = arena_alloc(txn->arena, sizeof *failure);
        *failure = (struct failure){ job->id, job->batch_id, .was_stored = is_failure(before) };
        map_put_id(&changes->by_id, job->id, failure);
        list_append(&changes->list, failure);
    }
    failure->cause = is_failure(after) ? hash_cause(txn->arena, after) : 0;
    failure->class = job->error_class;
    failure->error_hash = hash_error(job);
}

/* Adds `times` times each failure to the count of its cause. Returns the changes, by cause. */
static struct list count_failures(struct txn *txn, const struct list *failures, int64_t times)
{
    struct list counts = list_in(txn->arena);
    struct map by_cause = map_in(txn->arena);

    LIST_EACH (struct failure, failure, failures) {
        struct cause_count *count = map_get_id(&by_cause, failure->cause);

        if (count == NULL) {
            count = arena_alloc(txn->arena, sizeof *count);
            *count = (struct cause_count){ .batch_id = failure->batch_id, .cause = failure->cause };
            map_put_id(&by_cause, failure->cause, count);
            list_append(&counts, count);
        }
        count->total += times;
        count->error_hash_sum += times * failure->error_hash;
    }
    db_write(txn->db, &counts_table, DB_INSERT_OR_ADD, &counts);
    return counts;
}

static void remove_failures(struct txn *txn, struct db_args ids)
{
    struct list stored = db_fetch(txn->db, txn->arena, &failures_table, ids, DB_NO_LOCK);
    struct list lowered = count_failures(txn, &stored, -1);

    db_write(txn->db, &failures_table, DB_DELETE, &stored);
    LIST_EACH (struct cause_count, count, &lowered) {
        db_exec(txn->db, "DELETE FROM bida_causes WHERE batch_id = ? AND cause = ? AND total = 0",
                DB_ARGS(db_int(count->batch_id), db_int(count->cause)));
    }
}

/* Errors that contain a name can all differ, and listing their causes must still read few rows. */
static void limit_causes(struct txn *txn, const struct list *added)
{
    const struct failure *first = list_first(*added);
    struct map known = map_in(txn->arena);

    if (first == NULL)
        return;

    struct db_args stored = db_query_ids(
        txn->db, txn->arena, "SELECT cause FROM bida_causes WHERE batch_id = ? AND cause >= ?",
        DB_ARGS(db_int(first->batch_id), db_int(FIRST_CAUSE + CLASS_COUNT)));

    for (size_t i = 0; i < stored.count; i++)
        map_put_id(&known, stored.values[i].integer, first);
    LIST_EACH (struct failure, failure, added) {
        if (known.count < CAUSES_MAX_COUNT)
            map_put_id(&known, failure->cause, failure);
        else if (map_get_id(&known, failure->cause) == NULL)
            failure->cause = FIRST_CAUSE + failure->class;
    }
}

void failures_save(struct txn *txn, const struct failure_changes *changes)
{
    if (changes->list.count == 0)
        return;

    struct db_args removed = db_args_in(txn->arena, changes->list.count);
    struct list added = list_in(txn->arena);

    LIST_EACH (struct failure, failure, &changes->list) {
        if (failure->was_stored)
            db_args_add(&removed, db_int(failure->id));
        if (failure->cause != 0)
            list_append(&added, failure);
    }
    remove_failures(txn, removed);
    limit_causes(txn, &added);
    db_write(txn->db, &failures_table, DB_INSERT, &added);
    count_failures(txn, &added, 1);
}

static int64_t first_failure(struct txn *txn, const struct cause_count *count)
{
    return db_query_int(txn->db,
                        "SELECT id FROM bida_failures " BY_CAUSE
                        "WHERE batch_id = ? AND cause = ? ORDER BY {last_id} LIMIT 1",
                        DB_ARGS(db_int(count->batch_id), db_int(count->cause)));
}

/* A cause with one failure gets its example in the same query, as there may be very many such
 * causes. For a common cause, that subquery would make MySQL read all its failures. */
static struct list read_counts(struct txn *txn, int64_t batch_id)
{
    const char *sql = "SELECT cause, total, error_hash_sum, CASE WHEN total = 1 THEN"
                      " (SELECT MIN(id) FROM bida_failures f " BY_CAUSE
                      "WHERE f.batch_id = c.batch_id AND f.cause = c.cause) END"
                      " FROM bida_causes c WHERE batch_id = ? ORDER BY total DESC";
    struct arena *scratch = arena_new();
    struct list rows = db_query(txn->db, scratch, sql, DB_ARGS(db_int(batch_id)));
    struct list counts = list_in(txn->arena);

    LIST_EACH (struct db_value, row, &rows) {
        struct cause_count *count = arena_alloc(txn->arena, sizeof *count);

        *count = (struct cause_count){ batch_id, row[0].integer, row[1].integer, row[2].integer,
                                       row[3].integer };
        if (count->example_id == 0)
            count->example_id = first_failure(txn, count);
        list_append(&counts, count);
    }
    arena_free(scratch);
    return counts;
}

static void add_causes(struct txn *txn, struct causes *causes, const struct list *counts,
                       size_t first)
{
    struct arena *scratch = arena_new();
    struct db_args ids = db_args_in(scratch, EXAMPLES_PER_READ);
    size_t end = min_size(first + EXAMPLES_PER_READ, counts->count);

    for (size_t i = first; i < end; i++)
        db_args_add(&ids, db_int(((const struct cause_count *)list_at(counts, i))->example_id));

    struct map examples = job_store_errors_by_id(txn, scratch, ids);

    for (size_t i = first; i < end && !db_failed(txn->db); i++) {
        const struct cause_count *count = list_at(counts, i);
        const struct job *job = map_get_id(&examples, count->example_id);

        if (job == NULL)
            continue;

        struct cause cause = { job->error_class, cause_error_of(job), count->total, job->id };

        if (count->cause >= FIRST_CAUSE && count->cause < FIRST_CAUSE + CLASS_COUNT)
            cause.error = OTHER_CAUSES;
        else if (count->total > 1 && count->error_hash_sum != count->total * hash_error(job))
            cause.error = cause_pattern(scratch, cause.error);
        causes_add(causes, scratch, cause);
    }
    arena_free(scratch);
}

struct causes failures_list_causes(struct txn *txn, int64_t batch_id)
{
    struct causes causes = causes_in(txn->arena);
    struct list counts = read_counts(txn, batch_id);

    for (size_t first = 0; first < counts.count; first += EXAMPLES_PER_READ)
        add_causes(txn, &causes, &counts, first);
    causes_sort(&causes);
    return causes;
}
