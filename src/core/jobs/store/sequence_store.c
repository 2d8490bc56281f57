#include "core/jobs/store/sequence_store.h"

#include "core/api/keys.h"
#include "core/jobs/store/job_store.h"

static const struct db_column sequence_columns[] = {
    DB_COLUMN(struct sequence, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct sequence, first_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct sequence, last_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct sequence, is_held, FIELD_BOOL, COLUMN_CHANGING),
};

static const struct db_column entry_columns[] = {
    DB_COLUMN(struct sequence_entry, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct sequence_entry, previous_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct sequence_entry, next_id, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table sequences_table =
    DB_TABLE("bida_job_sequences", struct sequence, sequence_columns);
static const struct db_table entries_table =
    DB_TABLE("bida_job_entries", struct sequence_entry, entry_columns);

struct db_args job_store_grouped_by_clock(struct txn *txn, int64_t until_ms, size_t limit)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT id FROM bida_jobs " BY_CLOCK
                        "WHERE state = ? AND clock_at > 0 AND clock_at <= ?"
                        " AND COALESCE(group_name, '') <> '' ORDER BY clock_at, {last_id} LIMIT ?",
                        DB_ARGS(db_int(JOB_WAITING), db_int(until_ms), db_int((int64_t)limit)));
}

struct list job_store_blocked(struct txn *txn, const char *tenant, const char *queue,
                              int64_t after_id, size_t limit)
{
    return job_store_select(
        txn,
        BY_OUTCOME "WHERE tenant = ? AND queue = ? AND outcome = 0 AND {last_id} > ?"
                   " AND blocked_by IS NOT NULL ORDER BY {last_id} LIMIT ?",
        DB_ARGS(db_text(tenant), db_text(queue), db_int(after_id), db_int((int64_t)limit)));
}

struct list job_store_holding_groups(struct txn *txn, const char *tenant, const char *queue)
{
    return job_store_select(
        txn,
        BY_OUTCOME "WHERE tenant = ? AND queue = ? AND outcome = ? AND (flags & ?) <> 0"
                   " ORDER BY {last_id} {lock}",
        DB_ARGS(db_text(tenant), db_text(queue), db_int(JOB_FAILED), db_int(JOB_IS_IN_SEQUENCE)));
}

const char *sequence_name(struct arena *arena, const struct job *job, enum blocker kind)
{
    const char *value = kind == BLOCKED_BY_GROUP ? job->group : job->unique;
    struct buf name = buf_in(arena);

    if (value == NULL)
        return NULL;
    buf_add_text(&name, keys_full_name(arena, job->tenant, job->queue, value));
    buf_add_text(&name, kind == BLOCKED_BY_GROUP ? " g" : " u");
    return buf_text(&name);
}

struct map sequence_store_lock(struct txn *txn, const struct list *names)
{
    return db_lock_named(txn->db, txn->arena, &sequences_table, names);
}

void sequence_store_save(struct txn *txn, const struct list *sequences)
{
    struct list kept = list_in(txn->arena);
    struct list empty = list_in(txn->arena);

    LIST_EACH (struct sequence, sequence, sequences)
        list_append(sequence->first_id == 0 ? &empty : &kept, sequence);
    db_write(txn->db, &sequences_table, DB_UPDATE, &kept);
    db_write(txn->db, &sequences_table, DB_DELETE, &empty);
}

int64_t sequence_store_first_job(struct txn *txn, const char *name)
{
    return sequence_job_id(db_query_int(
        txn->db, "SELECT first_id FROM bida_job_sequences WHERE name = ?", DB_ARGS(db_text(name))));
}

struct list sequence_store_entries(struct txn *txn, struct db_args ids)
{
    db_ids_make_distinct(&ids);

    struct list entries = db_fetch(txn->db, txn->arena, &entries_table, ids, DB_NO_LOCK);

    LIST_EACH (struct sequence_entry, entry, &entries)
        entry->is_stored = true;
    return entries;
}

void sequence_store_save_entries(struct txn *txn, const struct list *entries)
{
    struct list added = list_in(txn->arena);
    struct list changed = list_in(txn->arena);
    struct list removed = list_in(txn->arena);

    LIST_EACH (struct sequence_entry, entry, entries) {
        if (entry->is_stored)
            list_append(entry->is_removed ? &removed : &changed, entry);
        else if (!entry->is_removed)
            list_append(&added, entry);
    }
    db_write(txn->db, &entries_table, DB_DELETE, &removed);
    db_write(txn->db, &entries_table, DB_UPDATE, &changed);
    db_write(txn->db, &entries_table, DB_INSERT, &added);
}
