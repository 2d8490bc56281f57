#include "core/engine/counters.h"

#define NAME_MAX_SIZE 512

#define SELECT_SUMS "SELECT tenant, subject, state, SUM(total){sum} FROM bida_counters "
#define BY_SUBJECT " GROUP BY tenant, subject, state ORDER BY tenant, subject, state"

enum sum_column {
    SUM_TENANT,
    SUM_SUBJECT,
    SUM_STATE,
    SUM_TOTAL,
};

struct counter_row {
    const char *kind;
    const char *tenant;
    const char *subject;
    int state;
    int slot;
    int64_t total;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct counter_row, kind, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct counter_row, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct counter_row, subject, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct counter_row, state, FIELD_INT, COLUMN_KEY),
    DB_COLUMN(struct counter_row, slot, FIELD_INT, COLUMN_KEY),
    DB_COLUMN(struct counter_row, total, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_counters", struct counter_row, columns);

static struct counts *counts_new(struct arena *arena, const char *kind, const char *tenant,
                                 const char *subject)
{
    struct counts *counts = arena_alloc(arena, sizeof *counts);

    *counts = (struct counts){ .kind = kind, .tenant = tenant, .subject = subject };
    return counts;
}

struct counts *counters_change(struct txn *txn, const char *kind, const char *tenant,
                               const char *subject)
{
    char name[NAME_MAX_SIZE];

    REQUIRE(strlen(kind) + strlen(tenant) + strlen(subject) + 3 <= sizeof name);

    char *end = stpcpy(stpcpy(stpcpy(name, kind) + 1, tenant) + 1, subject);
    struct counts *counts = map_get(&txn->counters_by_name, slice_between(name, end));

    if (counts == NULL) {
        counts = counts_new(txn->arena, kind, tenant, subject);
        map_put(&txn->counters_by_name, slice_between(name, end), counts);
        list_append(&txn->counters, counts);
    }
    return counts;
}

static struct list query_sums(struct txn *txn, const char *kind, const char *sql,
                              struct db_args args)
{
    struct list rows = db_query(txn->db, txn->arena, sql, args);
    struct list subjects = list_in(txn->arena);
    struct counts *counts = NULL;

    LIST_EACH (struct db_value, row, &rows) {
        struct slice tenant = row[SUM_TENANT].bytes;
        struct slice subject = row[SUM_SUBJECT].bytes;
        int64_t state = row[SUM_STATE].integer;

        if (counts == NULL || !slice_is(tenant, counts->tenant) ||
            !slice_is(subject, counts->subject)) {
            counts = counts_new(txn->arena, kind, tenant.data, subject.data);
            list_append(&subjects, counts);
        }
        if (state >= 0 && state < COUNTER_STATES)
            counts->of[state] = row[SUM_TOTAL].integer;
        else
            db_fail(txn->db, RC_INTERNAL, "bida_counters has a state that this bida does not know");
    }
    return subjects;
}

struct counts counters_read(struct txn *txn, const char *kind, const char *tenant,
                            const char *subject)
{
    const char *sql = SELECT_SUMS "WHERE kind = ? AND tenant = ? AND subject = ?" BY_SUBJECT;
    struct list stored =
        query_sums(txn, kind, sql, DB_ARGS(db_text(kind), db_text(tenant), db_text(subject)));
    struct counts counts = *counters_change(txn, kind, tenant, subject);

    LIST_EACH (struct counts, part, &stored) {
        for (int state = 0; state < COUNTER_STATES; state++)
            counts.of[state] += part->of[state];
    }
    return counts;
}

struct list counters_list(struct txn *txn, const char *kind, const char *tenant)
{
    if (tenant == NULL)
        return query_sums(txn, kind, SELECT_SUMS "WHERE kind = ?" BY_SUBJECT,
                          DB_ARGS(db_text(kind)));
    return query_sums(txn, kind, SELECT_SUMS "WHERE kind = ? AND tenant = ?" BY_SUBJECT,
                      DB_ARGS(db_text(kind), db_text(tenant)));
}

void counters_write(struct txn *txn)
{
    struct list rows = list_in(txn->arena);

    LIST_EACH (struct counts, counts, &txn->counters) {
        for (int state = 0; state < COUNTER_STATES; state++) {
            if (counts->of[state] == 0)
                continue;

            struct counter_row *row = arena_alloc(txn->arena, sizeof *row);

            *row = (struct counter_row){
                .kind = counts->kind,
                .tenant = counts->tenant,
                .subject = counts->subject,
                .state = state,
                .slot = db_slot(txn->db),
                .total = counts->of[state],
            };
            list_append(&rows, row);
        }
    }
    db_write(txn->db, &table, DB_INSERT_OR_ADD, &rows);
}
