#include "core/api/search.h"

#define MAX_VALUES 16

/* A step measures this many entries of each range. It doubles whenever a step has to read rows. */
#define FIRST_STEP_SIZE 256

/* A span that has this as its lowest id is empty. */
#define NO_PROGRESS INT64_MAX

/* A span is the ids from `lowest` to `highest`, both included. */
struct span {
    int64_t lowest;
    int64_t highest;
};

struct search search_in(struct txn *txn, const char *table)
{
    return (struct search){
        .txn = txn,
        .table = table,
        .filters = buf_in(txn->arena),
        .values = db_args_in(txn->arena, MAX_VALUES),
        .indexes = list_in(txn->arena),
    };
}

static void add_values(struct db_args *args, struct db_args more)
{
    REQUIRE(args->count + more.count <= MAX_VALUES);
    for (size_t i = 0; i < more.count; i++)
        db_args_add(args, more.values[i]);
}

static struct db_args copy_values(struct arena *arena, struct db_args values)
{
    struct db_args copy = db_args_in(arena, MAX_VALUES);

    add_values(&copy, values);
    return copy;
}

void search_match(struct search *search, const char *column, struct db_value value)
{
    /* PostgreSQL cannot be told an index, but an expression keeps it from choosing another. */
    buf_printf(&search->filters, " AND COALESCE(%s, NULL) = ?", column);
    add_values(&search->values, DB_ARGS(value));
}

void search_filter(struct search *search, const char *condition, struct db_args values)
{
    buf_printf(&search->filters, " AND %s", condition);
    add_values(&search->values, values);
}

struct search_index *search_add_index(struct search *search, const char *name,
                                      const char *condition)
{
    struct arena *arena = search->txn->arena;
    struct search_index *index = arena_alloc(arena, sizeof *index);

    *index = (struct search_index){ name, condition, NULL, list_in(arena) };
    list_append(&search->indexes, index);
    return index;
}

void search_add_range(struct search_index *index, struct db_args values)
{
    struct db_args *range = arena_alloc(index->ranges.arena, sizeof *range);

    *range = copy_values(index->ranges.arena, values);
    list_append(&index->ranges, range);
}

/* Selects a range's entries in a span. The last three values are the span and a limit. */
static const char *select_entries(const struct search *search, const struct search_index *index,
                                  struct slice filters, struct arena *arena)
{
    return arena_printf(arena,
                        "SELECT id FROM %s %s WHERE %s%.*s"
                        " AND {last_id} >= ? AND {last_id} <= ? ORDER BY %s LIMIT ?",
                        search->table, index->name, index->condition, (int)filters.size,
                        filters.size == 0 ? "" : filters.data,
                        index->order == NULL ? "{last_id} DESC" : index->order);
}

/* Returns the top of `left` in which no range of the index has more than `size` entries. It starts
 * at the highest entry, and is empty if the index has more and is not sorted by id. */
static struct span measure(const struct search *search, const struct search_index *index,
                           struct span left, int64_t size)
{
    struct arena *arena = arena_new();
    const char *sql = arena_printf(arena, "SELECT COUNT(*), MIN(id), MAX(id) FROM (%s) entries",
                                   select_entries(search, index, NO_SLICE, arena));
    struct span reach = { left.lowest, 0 };

    LIST_EACH (struct db_args, range, &index->ranges) {
        struct db_args args = copy_values(arena, *range);

        add_values(&args, DB_ARGS(db_int(left.lowest), db_int(left.highest), db_int(size)));

        const struct db_value *row = list_first(db_query(search->txn->db, arena, sql, args));

        if (row == NULL)
            break;
        reach.highest = max_i64(reach.highest, row[2].integer);
        if (row[0].integer == size)
            reach.lowest = max_i64(reach.lowest, row[1].integer);
        if (row[0].integer == size && index->order != NULL)
            reach = (struct span){ NO_PROGRESS, left.highest };
    }
    arena_free(arena);
    return reach;
}

static void read_span(const struct search *search, const struct search_index *index,
                      struct span span, struct page *page)
{
    struct arena *arena = arena_new();
    const char *sql = select_entries(
        search, index, (struct slice){ search->filters.data, search->filters.size }, arena);
    int64_t wanted = (int64_t)page->request.limit + 1;

    if (index->order != NULL)
        sql = arena_printf(arena, "SELECT id FROM (%s) entries ORDER BY id DESC LIMIT ?", sql);
    LIST_EACH (struct db_args, range, &index->ranges) {
        struct db_args args = copy_values(arena, *range);
        int64_t lowest = max_i64(span.lowest, page_lowest_wanted(page));

        add_values(&args, search->values);
        add_values(&args, DB_ARGS(db_int(lowest), db_int(span.highest)));
        if (index->order != NULL)
            add_values(&args, DB_ARGS(db_int(INT64_MAX)));
        add_values(&args, DB_ARGS(db_int(wanted)));
        page_merge(page, db_query_ids(search->txn->db, arena, sql, args));
    }
    arena_free(arena);
}

/* Searches the top of `left`, and takes that part off it. */
static void take_step(const struct search *search, struct span *left, int64_t *step_size,
                      struct page *page)
{
    const struct search_index *best = NULL;
    struct span span = { NO_PROGRESS, left->highest };

    LIST_EACH (struct search_index, index, &search->indexes) {
        struct span reach = measure(search, index, *left, *step_size);

        span.highest = min_i64(span.highest, reach.highest);
        if (reach.lowest < span.lowest) {
            span.lowest = reach.lowest;
            best = index;
        }
        if (span.lowest == left->lowest)
            break;
    }

    REQUIRE(best != NULL);
    if (span.lowest <= span.highest) {
        read_span(search, best, span, page);
        *step_size *= 2;
    }
    left->highest = min_i64(span.highest, span.lowest - 1);
    left->lowest = page_lowest_wanted(page);
}

void search_collect(const struct search *search, struct page *page)
{
    struct span left = { page_lowest_wanted(page), page->request.before_id - 1 };
    int64_t step_size = FIRST_STEP_SIZE;

    if (search->indexes.count == 1) {
        read_span(search, list_first(search->indexes), left, page);
        return;
    }
    while (left.lowest <= left.highest && !db_failed(search->txn->db))
        take_step(search, &left, &step_size, page);
}

void search_one_range(struct txn *txn, struct page *page, const char *table_and_index,
                      const char *condition, struct db_args values)
{
    struct search search = search_in(txn, table_and_index);

    search_add_range(search_add_index(&search, "", condition), values);
    search_collect(&search, page);
}
