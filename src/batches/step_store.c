#include "batches/steps.h"

#define BY_NAME DB_BY_INDEX("bida_steps_by_name")

/* For more names than this, it is quicker to read all the steps of the batch. */
#define MOST_NAMES_LOOKED_UP 50

static const struct db_column step_columns[] = {
    DB_COLUMN(struct step, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct step, batch_id, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct step, name, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct step, status, STEP_STATUS_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct step, is_blocked, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct step, unfinished_parents, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct step, failed_parents, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct step, delay_ms, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct step, result_size, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct step, inputs_size, FIELD_INT64, COLUMN_CHANGING),
};

/* This has only the start of the table's key, so one key stands for all of a parent's links. */
static const struct db_column link_columns[] = {
    DB_COLUMN(struct step_link, parent_id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct step_link, child_id, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_column parents_columns[] = {
    DB_COLUMN(struct step_parents, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct step_parents, parents, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table steps_table = DB_TABLE("bida_steps", struct step, step_columns);
static const struct db_table links_table =
    DB_TABLE("bida_step_links", struct step_link, link_columns);
static const struct db_table parents_table =
    DB_TABLE("bida_step_parents", struct step_parents, parents_columns);

struct list step_store_fetch(struct txn *txn, struct db_args ids)
{
    return db_fetch(txn->db, txn->arena, &steps_table, ids, DB_NO_LOCK);
}

struct list step_store_of_batch(struct txn *txn, int64_t batch_id)
{
    return db_select(txn->db, txn->arena, &steps_table, BY_NAME "WHERE batch_id = ?",
                     DB_ARGS(db_int(batch_id)));
}

static struct list look_up(struct txn *txn, int64_t batch_id, const struct list *names)
{
    struct db_args args = db_args_in(txn->arena, 2 * names->count);

    LIST_EACH (const char, name, names) {
        db_args_add(&args, db_int(batch_id));
        db_args_add(&args, db_text(name));
    }
    return db_select_each(txn->db, txn->arena, &steps_table,
                          BY_NAME "WHERE batch_id = ? AND name = ?", names->count, args);
}

struct map step_store_named(struct txn *txn, int64_t batch_id, const struct list *names)
{
    struct list found = names->count > MOST_NAMES_LOOKED_UP ? step_store_of_batch(txn, batch_id)
                                                            : look_up(txn, batch_id, names);
    struct map by_name = map_in(txn->arena);

    LIST_EACH (struct step, step, &found)
        map_put(&by_name, slice_of(step->name), step);
    return by_name;
}

struct list step_store_links_from(struct txn *txn, struct db_args parent_ids)
{
    return db_fetch(txn->db, txn->arena, &links_table, parent_ids, DB_NO_LOCK);
}

struct map step_store_parents(struct txn *txn, struct db_args ids)
{
    struct list rows = db_fetch(txn->db, txn->arena, &parents_table, ids, DB_NO_LOCK);

    return map_by_id(&rows);
}

struct db_args step_parent_ids(struct arena *arena, const struct step_parents *row)
{
    struct slice parents = slice_of(row == NULL ? NULL : row->parents);
    struct db_args ids = db_args_in(arena, json_count(parents));

    for (struct json_walk walk = json_walk(parents); json_next(&walk);)
        db_args_add(&ids, db_int(json_find_int(arena, walk.value, "")));
    return ids;
}

void step_store_insert(struct txn *txn, const struct list *steps, const struct list *links,
                       const struct list *parents)
{
    db_write(txn->db, &steps_table, DB_INSERT, steps);
    db_write(txn->db, &links_table, DB_INSERT, links);
    db_write(txn->db, &parents_table, DB_INSERT, parents);
}

void step_store_update(struct txn *txn, const struct list *steps)
{
    db_write(txn->db, &steps_table, DB_UPDATE, steps);
}

/* The key of each table is a step's id, which is the first member of each struct. */
void step_store_delete(struct txn *txn, int64_t batch_id)
{
    struct list steps = step_store_of_batch(txn, batch_id);

    db_write(txn->db, &parents_table, DB_DELETE, &steps);
    db_write(txn->db, &links_table, DB_DELETE, &steps);
    db_write(txn->db, &steps_table, DB_DELETE, &steps);
}
