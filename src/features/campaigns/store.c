#include "features/campaigns/campaigns.h"

#define PARTS_PER_DELETION 20

#define FIXED(member, field) DB_COLUMN(struct campaign, member, field, COLUMN_FIXED)
#define CHANGING(member, field) DB_COLUMN(struct campaign, member, field, COLUMN_CHANGING)
#define NUMBER(name, member) \
    DB_COLUMN_AS(name, struct campaign, member, FIELD_INT64, COLUMN_CHANGING)

static const struct db_column columns[] = {
    DB_COLUMN(struct campaign, id, FIELD_INT64, COLUMN_KEY),
    FIXED(tenant, FIELD_TEXT),
    FIXED(name, FIELD_TEXT),
    FIXED(is_promotion, FIELD_BOOL),
    DB_ENUM(struct campaign, state, CAMPAIGN_STATE_COUNT, COLUMN_CHANGING),
    FIXED(created_by, FIELD_TEXT),
    FIXED(created_at, FIELD_INT64),
    FIXED(file_name, FIELD_TEXT),
    DB_COLUMN_AS("options", struct campaign, stored_options, FIELD_TEXT, COLUMN_FIXED),
    NUMBER("holder", lease.holder),
    NUMBER("held_until", lease.held_until),
    CHANGING(template_version, FIELD_INT64),
    CHANGING(has_run_before, FIELD_BOOL),
    CHANGING(has_other_content, FIELD_BOOL),
    CHANGING(layout, FIELD_TEXT),
    CHANGING(part_count, FIELD_INT64),
    NUMBER("recipients", counts[ROW_RECIPIENT]),
    NUMBER("duplicates", counts[ROW_DUPLICATE]),
    NUMBER("refused", counts[ROW_REFUSED]),
    NUMBER("suppressed", counts[ROW_SUPPRESSED]),
    NUMBER("already_sent", counts[ROW_ALREADY_SENT]),
    NUMBER("hidden", counts[ROW_HIDDEN]),
    CHANGING(segments, FIELD_INT64),
    NUMBER("cost", millifen),
    CHANGING(error_code, FIELD_TEXT),
    CHANGING(error, FIELD_TEXT),
    CHANGING(run_date, FIELD_INT64),
    NUMBER("rate_interval", rate_interval_us),
    NUMBER("rate_clock", rate_clock_us),
    CHANGING(next_part, FIELD_INT64),
    CHANGING(next_row, FIELD_INT64),
    CHANGING(batch_id, FIELD_INT64),
    CHANGING(started_at, FIELD_INT64),
    CHANGING(wake_at, FIELD_INT64_OR_NULL),
    CHANGING(ended_at, FIELD_INT64_OR_NULL),
};

static const struct db_column part_columns[] = {
    DB_COLUMN(struct campaign_part, campaign_id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct campaign_part, part, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct campaign_part, recipients, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct campaign_part, left_out, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct campaign_part, hashes, FIELD_BYTES, COLUMN_CHANGING),
    DB_COLUMN(struct campaign_part, content, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_campaigns", struct campaign, columns);
static const struct db_table parts =
    DB_TABLE("bida_campaign_parts", struct campaign_part, part_columns);

#define BY_TENANT DB_BY_INDEX("bida_campaigns_by_tenant")
#define BY_NAME DB_BY_INDEX("bida_campaigns_by_name")
#define BY_STATE DB_BY_INDEX("bida_campaigns_by_state")
#define BY_WAKE_AT DB_BY_INDEX("bida_campaigns_waking")
#define BY_ENDED_AT DB_BY_INDEX("bida_campaigns_ended")

static struct list completed(struct list campaigns)
{
    struct arena *arena = campaigns.arena;

    LIST_EACH (struct campaign, campaign, &campaigns) {
        struct json_walk walk = json_walk(json_find(arena, slice_of(campaign->layout), "/fields"));

        campaign->options = campaign_options_parse(arena, campaign->stored_options);
        campaign->fields = list_in(arena);
        while (json_next(&walk))
            list_append(&campaign->fields, json_find_text(arena, walk.value, "/name"));
    }
    return campaigns;
}

static struct list select_all(struct txn *txn, const char *clauses, struct db_args args)
{
    return completed(db_select(txn->db, txn->arena, &table, clauses, args));
}

struct campaign *campaign_store_find(struct txn *txn, int64_t id, enum db_locking locking)
{
    return list_first(
        completed(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_int(id)), locking)));
}

void campaign_store_write(struct txn *txn, enum db_write how, const struct campaign *campaign)
{
    struct list only = list_of(txn->arena, campaign);

    db_write(txn->db, &table, how, &only);
}

struct list campaign_store_list(struct txn *txn, const char *tenant, bool only_promotions,
                                struct page_request page)
{
    return select_all(txn,
                      BY_TENANT "WHERE tenant = ? AND {last_id} < ? AND is_promotion >= ?"
                                " ORDER BY {last_id} DESC LIMIT ?",
                      DB_ARGS(db_text(tenant), db_int(page.before_id), db_int(only_promotions),
                              db_int((int64_t)page.limit + 1)));
}

struct list campaign_store_checking(struct txn *txn, size_t limit)
{
    return select_all(txn, BY_STATE "WHERE state = ? ORDER BY {last_id} LIMIT ?",
                      DB_ARGS(db_int(CAMPAIGN_CHECKING), db_int((int64_t)limit)));
}

int64_t campaign_store_count_checking(struct txn *txn, const char *tenant)
{
    return db_query_int(
        txn->db, "SELECT COUNT(*) FROM bida_campaigns " BY_STATE "WHERE state = ? AND tenant = ?",
        DB_ARGS(db_int(CAMPAIGN_CHECKING), db_text(tenant)));
}

struct campaign *campaign_store_started_before(struct txn *txn, const struct campaign *campaign)
{
    return list_first(select_all(
        txn,
        BY_NAME "WHERE tenant = ? AND name = ? AND {last_id} < ? AND started_at <> 0"
                " ORDER BY {last_id} DESC LIMIT 1",
        DB_ARGS(db_text(campaign->tenant), db_text(campaign->name), db_int(campaign->id))));
}

struct campaign *campaign_store_next_to_wake(struct txn *txn)
{
    return list_first(
        select_all(txn, BY_WAKE_AT "WHERE wake_at > 0 ORDER BY wake_at LIMIT 1", DB_NO_ARGS));
}

struct campaign *campaign_store_lock_ended(struct txn *txn, int64_t cutoff_ms)
{
    const struct campaign *seen =
        list_first(select_all(txn, BY_ENDED_AT "WHERE ended_at <= ? ORDER BY ended_at LIMIT 1",
                              DB_ARGS(db_int(cutoff_ms))));
    struct campaign *locked =
        seen == NULL ? NULL : campaign_store_find(txn, seen->id, DB_LOCK_FREE);

    return locked != NULL && locked->ended_at == seen->ended_at ? locked : NULL;
}

struct campaign *campaign_store_next_unfinished(struct txn *txn, int64_t after_id)
{
    return list_first(select_all(txn,
                                 "WHERE id > ? AND (wake_at > 0 OR state = ?) ORDER BY id LIMIT 1",
                                 DB_ARGS(db_int(after_id), db_int(CAMPAIGN_READY))));
}

bool campaign_store_lock_name(struct txn *txn, const struct campaign *campaign)
{
    struct db_args batch_ids =
        db_query_ids(txn->db, txn->arena,
                     "SELECT batch_id FROM bida_campaigns " BY_NAME
                     "WHERE tenant = ? AND name = ? ORDER BY {last_id} {lock}",
                     DB_ARGS(db_text(campaign->tenant), db_text(campaign->name)));

    for (size_t i = 0; i < batch_ids.count; i++) {
        if (batch_ids.values[i].integer != 0 && batch_ids.values[i].integer != campaign->batch_id)
            return true;
    }
    return false;
}

bool campaign_store_delete_slice(struct txn *txn, struct campaign *campaign)
{
    campaign->part_count = max_i64(0, campaign->part_count - PARTS_PER_DELETION);
    db_exec(txn->db, "DELETE FROM bida_campaign_parts WHERE campaign_id = ? AND part >= ?",
            DB_ARGS(db_int(campaign->id), db_int(campaign->part_count)));

    /* If the deletion is cut short, pruning finishes it. */
    campaign_end(txn, campaign, CAMPAIGN_CANCELLED);
    campaign->ended_at = 1;
    campaign_store_write(txn, campaign->part_count == 0 ? DB_DELETE : DB_UPDATE, campaign);
    return campaign->part_count == 0;
}

struct campaign_part *part_store_next(struct txn *txn, int64_t campaign_id, int64_t from,
                                      enum part_filter filter)
{
    return list_first(
        db_select(txn->db, txn->arena, &parts,
                  "WHERE campaign_id = ? AND part >= ? AND recipients >= ? AND left_out >= ?"
                  " ORDER BY part LIMIT 1",
                  DB_ARGS(db_int(campaign_id), db_int(from), db_int(filter == PART_WITH_RECIPIENTS),
                          db_int(filter == PART_WITH_LEFT_OUT))));
}

void part_store_write(struct txn *txn, const struct campaign_part *part)
{
    struct list only = list_of(txn->arena, part);

    db_write(txn->db, &parts, DB_INSERT_OR_SET, &only);
}
