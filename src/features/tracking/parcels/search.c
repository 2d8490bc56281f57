#include "features/tracking/parcels/store.h"

#include "core/api/search.h"

static void add_column(struct search *search, const char *tenant, const char *column,
                       const char *index_name, const char *value)
{
    const char *condition = arena_printf(search->txn->arena, "tenant = ? AND %s = ?", column);

    search_match(search, column, db_text(value));
    search_add_range(search_add_index(search, index_name, condition),
                     DB_ARGS(db_text(tenant), db_text(value)));
}

static void add_seen_before(struct search *search, const struct parcel_filter *filter)
{
    struct db_value latest = db_int(filter->seen_before);

    search_filter(search, "seen_at <= ?", DB_ARGS(latest));
    if (filter->status == STATUS_NONE) {
        search_filter(search, "status NOT IN (?, ?)",
                      DB_ARGS(db_int(STATUS_DELIVERED), db_int(STATUS_RETURNED)));
    } else if (status_is_ending(filter->status)) {
        return; /* parcels that have arrived are not in the index */
    }

    struct search_index *index = search_add_index(search, DB_BY_INDEX("bida_parcels_by_seen"),
                                                  "tenant = ? AND indexed_seen_at <= ?");

    index->order = "indexed_seen_at";
    search_add_range(index, DB_ARGS(db_text(filter->tenant), latest));
}

static bool is_wanted(const struct parcel_filter *filter, enum parcel_status status)
{
    if (filter->status != STATUS_NONE)
        return status == filter->status;
    return filter->seen_before == 0 || !status_is_ending(status);
}

static void add_statuses(struct search *search, const struct parcel_filter *filter)
{
    struct db_value tenant = db_text(filter->tenant);
    struct search_index *index = search_add_index(search, DB_BY_INDEX("bida_parcels_by_status"),
                                                  "tenant = ? AND status = ? AND is_silent = ?");

    if (filter->status != STATUS_NONE)
        search_match(search, "status", db_int(filter->status));
    if (filter->only_silent)
        search_match(search, "is_silent", db_int(1));

    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        if (!is_wanted(filter, status))
            continue;
        search_add_range(index, DB_ARGS(tenant, db_int(status), db_int(1)));
        if (!filter->only_silent)
            search_add_range(index, DB_ARGS(tenant, db_int(status), db_int(0)));
    }
}

void parcels_search(struct txn *txn, struct page *page, const struct parcel_filter *filter)
{
    struct search search = search_in(txn, "bida_parcels");
    const char *tenant = filter->tenant;

    if (filter->reference != NULL) {
        add_column(&search, tenant, "reference", DB_BY_INDEX("bida_parcels_by_reference"),
                   filter->reference);
    }
    if (filter->carrier != NULL) {
        add_column(&search, tenant, "carrier", DB_BY_INDEX("bida_parcels_by_carrier"),
                   filter->carrier);
    }
    if (filter->seen_before != 0)
        add_seen_before(&search, filter);
    if (filter->status != STATUS_NONE || filter->only_silent || filter->seen_before != 0)
        add_statuses(&search, filter);

    if (search.indexes.count == 0) {
        search_add_range(
            search_add_index(&search, DB_BY_INDEX("bida_parcels_in_order"), "tenant = ?"),
            DB_ARGS(db_text(tenant)));
    }
    search_collect(&search, page);
}
