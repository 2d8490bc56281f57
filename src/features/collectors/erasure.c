/* Erases the buffered records in which some value is the recipient's phone or address. */
#include "base/text/text.h"
#include "features/collectors/collectors.h"

static bool is_being_written(struct txn *txn, const struct flush_state *state, int64_t id)
{
    return state->flush_id != NULL && strstr(arena_printf(txn->arena, " %s", state->record_ids),
                                             arena_printf(txn->arena, " %" PRId64 " ", id)) != NULL;
}

static void erase_records(struct txn *txn, const struct collector *collector,
                          const struct person *person, struct erasure_cursor *cursor)
{
    const char *sql = "SELECT id, size FROM bida_records " DB_BY_INDEX("bida_records_by_owner") //
        "WHERE owner = ? AND {last_id} > ? ORDER BY {last_id} LIMIT ?";
    const struct flush_state *state = flush_state_read(txn, collector, DB_LOCK);
    struct db_args ids = erasure_next_ids(txn, cursor, sql, collector->full_name, collector->name);
    struct list records = records_fetch(txn, txn->arena, ids);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct record, record, &records) {
        struct person_match match = person_find_in_json(txn->arena, person, record->data);

        if (!match.person)
            continue;
        if (match.someone_else || is_being_written(txn, state, record->id))
            cursor->kept++;
        else
            list_append(&erased, record);
    }
    records_delete(txn, collector, &erased);
    cursor->erased += (int64_t)erased.count;
}

static bool erase(void *self, struct txn *txn, const struct person *person,
                  struct erasure_cursor *cursor)
{
    const struct collectors *collectors = AS_FEATURE(collectors, self);
    const struct collector *next = NULL;

    LIST_EACH (struct collector, collector, &collectors->all) {
        if (text_is(collector->tenant, person->tenant) &&
            erasure_comes_next(cursor, collector->name, next == NULL ? NULL : next->name))
            next = collector;
    }
    if (next != NULL)
        erase_records(txn, next, person, cursor);
    return next != NULL;
}

const struct eraser record_erasers[] = {
    { "records",
      "these records also name someone else, or are being written now; erase them in the sink",
      erase },
    { 0 },
};
