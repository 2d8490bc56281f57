#include "features/tracking/parcels/store.h"

#include <stdlib.h>

#include "core/engine/counters.h"

#define RENAMED(name, member, field, role) DB_COLUMN_AS(name, struct parcel, member, field, role)

struct subscriber_link {
    const char *recipient;
    int64_t parcel_id;
    const char *tenant;
};

static const struct db_column parcel_columns[] = {
    DB_COLUMN(struct parcel, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct parcel, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct parcel, carrier, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct parcel, number, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM_AS("status", struct parcel, position.meaning.status, STATUS_COUNT, COLUMN_CHANGING),
    RENAMED("status_name", position.meaning.name, FIELD_TEXT, COLUMN_CHANGING),
    RENAMED("status_rank", position.meaning.rank, FIELD_INT64, COLUMN_CHANGING),
    RENAMED("is_visible", position.meaning.is_visible, FIELD_BOOL, COLUMN_CHANGING),
    RENAMED("leg", position.leg, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM_AS("told_status", struct parcel, notified.meaning.status, STATUS_COUNT,
               COLUMN_CHANGING),
    RENAMED("told_rank", notified.meaning.rank, FIELD_INT64, COLUMN_CHANGING),
    RENAMED("told_leg", notified.leg, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, registered_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, reference, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, via, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, subscription_id, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, created_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct parcel, updated_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, seen_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, is_silent, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, check_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct parcel, indexed_seen_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    /* These two are large, and come last so that a list can leave them out. */
    DB_COLUMN(struct parcel, subscribers, FIELD_TEXT, COLUMN_CHANGING),
    RENAMED("trail", stored_event_log, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_column name_columns[] = {
    DB_COLUMN(struct parcel_name, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct parcel_name, parcel_id, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_column link_columns[] = {
    DB_COLUMN(struct subscriber_link, recipient, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct subscriber_link, parcel_id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct subscriber_link, tenant, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_parcels", struct parcel, parcel_columns);
static const struct db_table names_table =
    DB_TABLE("bida_parcel_names", struct parcel_name, name_columns);
static const struct db_table links_table =
    DB_TABLE("bida_subscribers", struct subscriber_link, link_columns);

struct map parcel_store_names(struct txn *txn, const struct list *names)
{
    return db_fetch_named(txn->db, txn->arena, &names_table, names, DB_NO_LOCK);
}

static int by_name(const void *a, const void *b)
{
    const struct parcel_name *left = *(void *const *)a;
    const struct parcel_name *right = *(void *const *)b;

    return strcmp(left->name, right->name);
}

void parcel_store_add_names(struct txn *txn, struct list *names)
{
    /* The names are sorted, so that two nodes which insert the same ones cannot deadlock. */
    qsort(list_slots(names), names->count, sizeof(void *), by_name);
    db_write(txn->db, &names_table, DB_INSERT, names);
}

static void append_name(struct list *names, const char *name)
{
    struct parcel_name *row = arena_zalloc(names->arena, sizeof *row);

    row->name = name;
    list_append(names, row);
}

void parcel_store_drop_name(struct txn *txn, const char *name)
{
    struct list only = list_in(txn->arena);

    append_name(&only, name);
    db_write(txn->db, &names_table, DB_DELETE, &only);
}

struct list parcel_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking)
{
    struct list parcels = db_fetch(txn->db, txn->arena, &table, ids, locking);

    LIST_EACH (struct parcel, parcel, &parcels) {
        struct parcel *original = arena_alloc(txn->arena, sizeof *original);

        *original = *parcel;
        parcel->original = original;
    }
    return parcels;
}

struct list parcel_store_fetch_brief(struct txn *txn, struct db_args ids)
{
    static const struct db_table brief = { "bida_parcels", sizeof(struct parcel), parcel_columns,
                                           COUNT_OF(parcel_columns) - 2 };

    return db_fetch(txn->db, txn->arena, &brief, ids, DB_NO_LOCK);
}

/* Appends one link for each of the parcel's distinct recipients. */
static void append_links(struct list *links, const struct parcel *parcel)
{
    struct list subscribers = subscribers_parse(links->arena, parcel->subscribers);
    struct list recipients = subscribers_recipients(&subscribers);
    struct map seen = map_in(links->arena);

    LIST_EACH (const char, recipient, &recipients) {
        if (map_get(&seen, slice_of(recipient)) != NULL)
            continue;

        struct subscriber_link *link = arena_alloc(links->arena, sizeof *link);

        *link = (struct subscriber_link){ recipient, parcel->id, parcel->tenant };
        map_put(&seen, slice_of(recipient), link);
        list_append(links, link);
    }
}

static void save_links(struct txn *txn, const struct list *parcels)
{
    struct list dropped = list_in(txn->arena);
    struct list added = list_in(txn->arena);

    LIST_EACH (struct parcel, parcel, parcels) {
        const struct parcel *before = parcel->original;

        if (before != NULL &&
            slice_equal(slice_of(before->subscribers), slice_of(parcel->subscribers)))
            continue;
        if (before != NULL)
            append_links(&dropped, before);
        append_links(&added, parcel);
    }
    db_write(txn->db, &links_table, DB_DELETE, &dropped);
    db_write(txn->db, &links_table, DB_INSERT, &added);
}

static void count(struct txn *txn, const struct parcel *parcel, int64_t times)
{
    struct counts *counts = counters_change(txn, TRACKING_COUNTS, parcel->tenant, parcel->carrier);

    counts->of[COUNT_PARCELS] += times;
    counts->of[COUNT_SILENT] += parcel->is_silent ? times : 0;
}

/* Parcels that are updated together write the same columns, and SQLite rewrites an index whenever
 * one of its columns is written. So parcels are grouped by the indexes in which they move. */
enum index_move {
    MOVES_BY_STATUS = 1,
    MOVES_BY_CHECK = 2,
    MOVES_BY_REFERENCE = 4,
    MOVES_BY_SEEN = 8,
    MOVE_SETS = 16,
};

static int moves_of(const struct parcel *parcel)
{
    const struct parcel *before = parcel->original;
    int moves = 0;

    if (parcel->position.meaning.status != before->position.meaning.status ||
        parcel->is_silent != before->is_silent)
        moves |= MOVES_BY_STATUS;
    if (parcel->check_at != before->check_at)
        moves |= MOVES_BY_CHECK;
    if (!slice_equal(slice_of(parcel->reference), slice_of(before->reference)))
        moves |= MOVES_BY_REFERENCE;
    if (parcel->indexed_seen_at != before->indexed_seen_at)
        moves |= MOVES_BY_SEEN;
    return moves;
}

static void update(struct txn *txn, const struct list *parcels, int moves)
{
    struct list alike = list_in(txn->arena);
    struct list originals = list_in(txn->arena);

    LIST_EACH (struct parcel, parcel, parcels) {
        if (parcel->original != NULL && moves_of(parcel) == moves) {
            list_append(&alike, parcel);
            list_append(&originals, parcel->original);
        }
    }
    db_update_changes(txn->db, &table, &alike, &originals);
}

static int64_t seen_at_to_index(const struct parcel *parcel)
{
    const struct parcel *before = parcel->original;

    if (status_is_ending(parcel->position.meaning.status))
        return 0;
    if (before == NULL || before->indexed_seen_at == 0 || before->check_at != parcel->check_at)
        return parcel->seen_at;
    return min_i64(before->indexed_seen_at, parcel->seen_at);
}

void parcel_store_save(struct txn *txn, const struct list *parcels)
{
    struct list made = list_in(txn->arena);

    LIST_EACH (struct parcel, parcel, parcels) {
        parcel->indexed_seen_at = seen_at_to_index(parcel);
        count(txn, parcel, 1);
        if (parcel->original != NULL)
            count(txn, parcel->original, -1);
        else
            list_append(&made, parcel);
    }

    db_write(txn->db, &table, DB_INSERT, &made);
    for (int moves = 0; moves < MOVE_SETS; moves++)
        update(txn, parcels, moves);
    save_links(txn, parcels);
}

void parcel_store_delete(struct txn *txn, const struct list *parcels)
{
    struct arena *arena = txn->arena;
    struct list names = list_in(arena);
    struct list links = list_in(arena);

    LIST_EACH (struct parcel, parcel, parcels) {
        count(txn, parcel, -1);
        append_links(&links, parcel);
        append_name(&names, parcel_name(arena, parcel->tenant, parcel->carrier, parcel->number));
        if (parcel->via != NULL)
            append_name(&names, parcel_alias(arena, parcel->tenant, parcel->via, parcel->number));
    }
    db_write(txn->db, &links_table, DB_DELETE, &links);
    db_write(txn->db, &names_table, DB_DELETE, &names);
    db_write(txn->db, &table, DB_DELETE, parcels);
}

struct db_args parcel_store_due(struct txn *txn, size_t limit)
{
    const char *sql = "SELECT id FROM bida_parcels " DB_BY_INDEX("bida_parcels_by_check") //
        "WHERE check_at <= ? ORDER BY check_at LIMIT ?";

    return db_query_ids(txn->db, txn->arena, sql,
                        DB_ARGS(db_int(txn->now_ms), db_int((int64_t)limit)));
}

struct db_args parcel_store_from(struct txn *txn, const char *tenant, int64_t id, size_t limit)
{
    const char *sql = "SELECT id FROM bida_parcels " DB_BY_INDEX("bida_parcels_in_order") //
        "WHERE tenant = ? AND {last_id} >= ? ORDER BY {last_id} LIMIT ?";

    return db_query_ids(txn->db, txn->arena, sql,
                        DB_ARGS(db_text(tenant), db_int(id), db_int((int64_t)limit)));
}

struct db_args parcel_store_notifying(struct txn *txn, const char *tenant, const char *recipient,
                                      int64_t before_id, size_t limit)
{
    const char *sql = "SELECT parcel_id FROM bida_subscribers WHERE recipient = ? AND tenant = ?"
                      " AND parcel_id < ? ORDER BY parcel_id DESC LIMIT ?";

    return db_query_ids(
        txn->db, txn->arena, sql,
        DB_ARGS(db_text(recipient), db_text(tenant), db_int(before_id), db_int((int64_t)limit)));
}
