#include "messages/usage/usage.h"

#include "base/text/text.h"
#include "base/text/uuid.h"
#include "core/node/audit_run.h"
#include "messages/cost/days.h"
#include "messages/cost/prices.h"

#define SUMS "SUM(attempts){sum}, SUM(segments){sum}, SUM(millifen){sum}"
#define IN_RANGE \
    " FROM bida_usage WHERE tenant = ? AND grouped_by = ? AND day_number >= ? AND day_number <= ?"

const char *const usage_grouping_names[USAGE_GROUPING_COUNT] = {
    [USAGE_BY_KIND] = "kind",   [USAGE_BY_PROVIDER] = "provider", [USAGE_BY_TEMPLATE] = "template",
    [USAGE_BY_BATCH] = "batch", [USAGE_BY_DAY] = "day",
};

/* Each connection adds to rows of its own slot, so none waits for another. */
struct row {
    const char *tenant;
    int grouped_by;
    int64_t day;
    const char *subject;
    int slot;
    struct usage usage;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct row, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, grouped_by, FIELD_INT, COLUMN_KEY),
    DB_COLUMN_AS("day_number", struct row, day, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct row, subject, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN_AS("attempts", struct row, usage.count, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("segments", struct row, usage.segments, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("millifen", struct row, usage.millifen, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_usage", struct row, columns);

struct charge charge_for(const struct message *message, const struct provider *provider,
                         int64_t day)
{
    int64_t price = prices_find(&provider->prices, message->recipient);

    return (struct charge){
        .tenant = message->tenant,
        .day = day,
        .kind = message->kind,
        .provider = provider->name,
        .template_name = message->template_name,
        .batch_id = message->job->batch_id,
        .usage = { 1, message->segments, message->segments * price },
    };
}

struct usage_changes usage_changes_in(struct txn *txn)
{
    return (struct usage_changes){ txn, map_in(txn->arena), list_in(txn->arena) };
}

static struct usage *usage_of(struct usage_changes *changes, const struct charge *charge,
                              enum usage_grouping by, const char *subject)
{
    struct arena *arena = changes->txn->arena;
    const char *name =
        arena_printf(arena, "%s %d %" PRId64 " %s", charge->tenant, by, charge->day, subject);
    struct row *row = map_get(&changes->rows_by_name, slice_of(name));

    if (row == NULL) {
        row = arena_alloc(arena, sizeof *row);
        *row = (struct row){
            .tenant = charge->tenant,
            .grouped_by = by,
            .day = charge->day,
            .subject = subject,
            .slot = db_slot(changes->txn->db),
        };
        map_put(&changes->rows_by_name, slice_of(name), row);
        list_append(&changes->rows, row);
    }
    return &row->usage;
}

static void add_times(struct usage_changes *changes, const struct charge *charge, int64_t times)
{
    const char *subjects[] = {
        [USAGE_BY_KIND] = message_kind_names[charge->kind],
        [USAGE_BY_PROVIDER] = charge->provider,
        [USAGE_BY_TEMPLATE] = charge->template_name,
        [USAGE_BY_BATCH] = uuid_of_id(changes->txn->arena, charge->batch_id),
    };

    for (enum usage_grouping by = 0; by < COUNT_OF(subjects); by++) {
        struct usage *usage = usage_of(changes, charge, by, text_or(subjects[by], ""));

        usage->count += times * charge->usage.count;
        usage->segments += times * charge->usage.segments;
        usage->millifen += times * charge->usage.millifen;
    }
}

void usage_add(struct usage_changes *changes, const struct charge *charge)
{
    add_times(changes, charge, 1);
}

void usage_remove(struct usage_changes *changes, const struct charge *charge)
{
    add_times(changes, charge, -1);
}

void usage_write(const struct usage_changes *changes)
{
    db_write(changes->txn->db, &table, DB_INSERT_OR_ADD, &changes->rows);
}

static struct list query_rows(struct txn *txn, const char *sql, struct usage_query query)
{
    enum usage_grouping stored = query.by == USAGE_BY_DAY ? USAGE_BY_KIND : query.by;

    return db_query(txn->db, txn->arena, sql,
                    DB_ARGS(db_text(query.tenant), db_int(stored), db_int(query.first_day),
                            db_int(query.last_day)));
}

static struct usage usage_in(const struct db_value *sums)
{
    return (struct usage){ sums[0].integer, sums[1].integer, sums[2].integer };
}

struct list usage_list(struct txn *txn, struct usage_query query)
{
    bool is_by_day = query.by == USAGE_BY_DAY;
    const char *column = is_by_day ? "day_number" : "subject";
    const char *sql = arena_printf(
        txn->arena,
        "SELECT %s, " SUMS IN_RANGE " GROUP BY %s HAVING SUM(attempts) <> 0 ORDER BY %s LIMIT %d",
        column, column, is_by_day ? "1" : "4 DESC, 3 DESC, 1", USAGE_MAX_ITEMS);
    struct list rows = query_rows(txn, sql, query);
    struct list items = list_in(txn->arena);

    LIST_EACH (struct db_value, row, &rows) {
        struct usage_item *item = arena_zalloc(txn->arena, sizeof *item);

        if (is_by_day)
            item->subject = day_text(txn->arena, row[0].integer);
        else if (row[0].bytes.size > 0)
            item->subject = row[0].bytes.data;
        item->usage = usage_in(row + 1);
        list_append(&items, item);
    }
    return items;
}

struct usage usage_total(struct txn *txn, struct usage_query query)
{
    const struct db_value *sums = list_first(query_rows(txn, "SELECT " SUMS IN_RANGE, query));

    return sums == NULL || sums[0].type == DB_NULL ? (struct usage){ 0 } : usage_in(sums);
}

struct spending usage_spending(struct txn *txn, const char *tenant, int64_t today)
{
    const char *sql = "SELECT subject, SUM(CASE WHEN day_number = ? THEN millifen ELSE 0 END){sum},"
                      " SUM(millifen){sum}" IN_RANGE " GROUP BY subject";
    struct list rows = db_query(txn->db, txn->arena, sql,
                                DB_ARGS(db_int(today), db_text(tenant), db_int(USAGE_BY_KIND),
                                        db_int(first_day_of_month(today)),
                                        db_int(first_day_of_next_month(today) - 1)));
    struct spending spending = { 0 };

    LIST_EACH (struct db_value, row, &rows) {
        for (enum message_kind kind = 0; kind < KIND_COUNT; kind++) {
            if (slice_is(row[0].bytes, message_kind_names[kind])) {
                spending.today[kind] = row[1].integer;
                spending.this_month[kind] = row[2].integer;
            }
        }
    }
    return spending;
}

size_t usage_prune(struct txn *txn, size_t limit)
{
    /* This goes by the store's clock, so that a wrong date deletes nothing. */
    int64_t first_kept = txn->now_ms / DAY_MS - USAGE_KEPT_DAYS;

    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE day_number < ? ORDER BY day_number LIMIT ?",
                              DB_ARGS(db_int(first_kept), db_int((int64_t)limit)));
}

void usage_audit(void *self, struct audit_run *run)
{
    struct txn *txn = &run->txn;

    (void)self;
    if (!audit_run_begin(run, "usage"))
        return;

    int64_t today = txn->date_ms / DAY_MS;
    struct usage_query query = { run->tenant, USAGE_BY_KIND, today - YEAR_MS / DAY_MS, today + 1 };
    struct usage by_kind = usage_total(txn, query);

    for (query.by = USAGE_BY_PROVIDER; query.by < USAGE_BY_DAY; query.by++) {
        struct usage other = usage_total(txn, query);

        if (memcmp(&other, &by_kind, sizeof other) != 0)
            audit_run_report(run, "usage_totals", "the usage by %s does not add up to that by kind",
                             usage_grouping_names[query.by]);
    }
    audit_run_end(run);
}
