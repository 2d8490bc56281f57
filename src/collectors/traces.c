#include "collectors/traces.h"

#include <stdio.h>

#include "base/json_scan.h"
#include "base/text.h"
#include "collectors/rejects.h"
#include "collectors/store.h"
#include "messages/traces.h"

/* The ids of the next rows of one owner, as many as a step may read. */
static struct db_args next_ids(struct txn *txn, const char *sql, const char *owner,
                               struct trace_cursor *cursor)
{
    struct db_args args =
        DB_ARGS(db_text(owner), db_int(cursor->after_id), db_int(TRACE_STEP_ROWS));
    struct list rows = db_query(txn->db, txn->arena, sql, args);
    struct db_args ids = db_args_in(txn->arena, rows.count);
    int64_t bytes = 0;

    LIST_EACH (struct db_value, row, &rows) {
        if (bytes >= (int64_t)TRACE_STEP_BYTES)
            break;
        cursor->after_id = row[0].integer;
        db_args_add(&ids, db_int(row[0].integer));
        bytes += row[1].integer;
    }
    return ids;
}

/* Owners are searched in the order of their names. This is the first that is not done, so far. */
static bool comes_next(const char *name, const char *best, const struct trace_cursor *cursor)
{
    return strcmp(name, cursor->after_name) > 0 && (best == NULL || strcmp(name, best) < 0);
}

static void end_owner(struct trace_cursor *cursor, const char *name)
{
    snprintf(cursor->after_name, sizeof cursor->after_name, "%s", name);
    cursor->after_id = 0;
}

static bool is_being_written(struct txn *txn, const struct flush_state *state, int64_t id)
{
    return state->flush_id != NULL && strstr(arena_printf(txn->arena, " %s", state->members),
                                             arena_printf(txn->arena, " %" PRId64 " ", id)) != NULL;
}

static void erase_records(struct txn *txn, const struct collector *collector,
                          const struct person *person, struct trace_cursor *cursor)
{
    const char *sql = "SELECT id, size FROM bida_records " DB_BY_INDEX("bida_records_by_owner") //
        "WHERE owner = ? AND {last_id} > ? ORDER BY {last_id} LIMIT ?";
    const struct flush_state *state = flush_state_read(txn, collector, DB_LOCK);
    struct db_args ids = next_ids(txn, sql, collector->full_name, cursor);
    struct list records = records_fetch(txn, txn->arena, ids);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct record, record, &records) {
        struct named named = person_find_in_json(txn->arena, person, record->data);

        if (!named.person)
            continue;
        if (named.someone_else || is_being_written(txn, state, record->id))
            cursor->kept++;
        else
            list_append(&erased, record);
    }
    records_delete(txn, collector, &erased);
    cursor->erased += (int64_t)erased.count;
    if (ids.count == 0)
        end_owner(cursor, collector->name);
}

static bool search_records(const void *context, struct txn *txn, const struct person *person,
                           struct trace_cursor *cursor)
{
    const struct collectors *collectors = context;
    const struct collector *next = NULL;

    LIST_EACH (struct collector, collector, collectors->all) {
        if (text_is(collector->tenant, person->tenant) &&
            comes_next(collector->name, next == NULL ? NULL : next->name, cursor))
            next = collector;
    }
    if (next != NULL)
        erase_records(txn, next, person, cursor);
    return next != NULL;
}

/* A source's reject can be a list of records, or a whole batch. */
static bool holds_several(struct arena *arena, const struct reject *reject, struct slice json)
{
    if (reject->path == NULL)
        return false;
    return (json_kind(json) == JSON_KIND_ARRAY && json_count(json) > 1) ||
           json_count(json_find(arena, json, "/messages")) > 1 ||
           json_count(json_find(arena, json, "/jobs")) > 1;
}

static void erase_rejects(struct txn *txn, struct shelf shelf, const struct person *person,
                          struct trace_cursor *cursor)
{
    const char *sql = "SELECT id, length(data) FROM bida_rejects " //
        DB_BY_INDEX(
            "bida_rejects_by_owner") "WHERE owner = ? AND {last_id} > ? ORDER BY {last_id} LIMIT ?";
    struct db_args ids = next_ids(txn, sql, rejects_owner(txn->arena, shelf), cursor);
    struct list rejects = rejects_fetch(txn, shelf, ids, DB_LOCK);
    struct list erased = list_in(txn->arena);

    LIST_EACH (struct reject, reject, &rejects) {
        struct slice json = json_or_absent(reject->data);
        struct named named = person_find_in_json(txn->arena, person, json);

        if (!named.person)
            continue;
        if (named.someone_else || holds_several(txn->arena, reject, json))
            cursor->kept++;
        else
            list_append(&erased, reject);
    }
    if (erased.count > 0)
        rejects_remove(txn, shelf, &erased);
    cursor->erased += (int64_t)erased.count;
    if (ids.count == 0)
        end_owner(cursor, shelf.subject);
}

static bool search_rejects(const void *context, struct txn *txn, const struct person *person,
                           struct trace_cursor *cursor)
{
    struct list shelves = counters_list(txn, REJECT_COUNTS, person->tenant);
    struct shelf next = { .tenant = person->tenant };

    (void)context;
    LIST_EACH (struct counts, counts, &shelves) {
        if (comes_next(counts->subject, next.subject, cursor))
            next.subject = counts->subject;
    }
    if (next.subject != NULL)
        erase_rejects(txn, next, person, cursor);
    return next.subject != NULL;
}

void collectors_add_trace_searches(const struct collectors *collectors, struct list *searches)
{
    static const struct trace_search of_rejects = {
        .what = "rejects",
        .why_kept = "each also has other work, or names someone else; retry or dismiss it",
        .step = search_rejects,
    };
    struct trace_search *of_records = arena_alloc(searches->arena, sizeof *of_records);

    *of_records = (struct trace_search){
        .what = "records",
        .why_kept = "each names someone else too, or is being written; erase it in the sink",
        .context = collectors,
        .step = search_records,
    };

    /* In this order, as a record can still become a reject. */
    list_append(searches, of_records);
    list_append(searches, &of_rejects);
}
