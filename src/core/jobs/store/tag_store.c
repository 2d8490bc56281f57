/* The index from tags to jobs. It has hashes, which are short and say nothing about a person. */
#include "base/hash.h"
#include "base/json/scan.h"
#include "core/jobs/store/job_store.h"

struct job_tag {
    int64_t tag_hash;
    int64_t job_id;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct job_tag, tag_hash, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct job_tag, job_id, FIELD_INT64, COLUMN_KEY),
};

static const struct db_table table = DB_TABLE("bida_job_tags", struct job_tag, columns);

static int64_t hash_of(const char *tenant, struct slice tag)
{
    return (int64_t)(hash_bytes(hash_bytes(0, slice_of(tenant)), tag) >> 1);
}

void job_store_write_tags(struct txn *txn, enum db_write how, const struct list *jobs)
{
    struct list rows = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs) {
        if (job->tags == NULL)
            continue;

        for (struct json_walk walk = json_walk(slice_of(job->tags)); json_next(&walk);) {
            struct job_tag *row = arena_alloc(txn->arena, sizeof *row);

            row->tag_hash = hash_of(job->tenant, json_decode(txn->arena, walk.value));
            row->job_id = job->id;
            list_append(&rows, row);
        }
    }
    db_write(txn->db, &table, how, &rows);
}

struct db_args job_store_tagged(struct txn *txn, const char *tenant, const char *tag,
                                struct page_request page)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT job_id FROM bida_job_tags WHERE tag_hash = ? AND job_id < ?"
                        " ORDER BY job_id DESC LIMIT ?",
                        DB_ARGS(db_int(hash_of(tenant, slice_of(tag))), db_int(page.before_id),
                                db_int((int64_t)page.limit)));
}
