#include "core/jobs/store/person_index.h"

struct person_entry {
    int64_t id; /* the job's */
    const char *tenant;
    const char *person;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct person_entry, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct person_entry, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct person_entry, person, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_mentions", struct person_entry, columns);

static void write_marked(struct txn *txn, enum db_write how, const struct list *jobs,
                         const char *person)
{
    struct list rows = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs) {
        if ((job->flags & JOB_HAS_PERSONAL_DATA) == 0)
            continue;

        struct person_entry *row = arena_alloc(txn->arena, sizeof *row);

        *row = (struct person_entry){ job->id, job->tenant, person };
        list_append(&rows, row);
    }
    db_write(txn->db, &table, how, &rows);
}

void person_index_add(struct txn *txn, const struct list *jobs, const char *person)
{
    LIST_EACH (struct job, job, jobs)
        job->flags |= JOB_HAS_PERSONAL_DATA;
    write_marked(txn, DB_INSERT, jobs, person);
}

struct db_args person_index_find(struct txn *txn, const char *tenant, const char *person,
                                 size_t limit)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT id FROM bida_mentions WHERE tenant = ? AND person = ? LIMIT ?",
                        DB_ARGS(db_text(tenant), db_text(person), db_int((int64_t)limit)));
}

void person_index_forget(struct txn *txn, const struct list *jobs)
{
    write_marked(txn, DB_DELETE, jobs, NULL);
}
