/* Erases a recipient's rows from the lists of campaigns, and the uploads that had them. */
#include <stdio.h>
#include <stdlib.h>

#include "core/files/files.h"
#include "features/campaigns/campaigns.h"

#define PARTS_PER_STEP 250

static void erase_in_part(struct txn *txn, struct campaign *campaign, int64_t number, uint64_t hash,
                          struct erasure_cursor *cursor)
{
    struct campaign_part *part = part_store_next(txn, campaign->id, number, ANY_PART);
    struct list file_ids = list_of(txn->arena, campaign->options.file_id);

    if (part == NULL)
        return;

    struct list rows = part_unpack(txn->arena, part);

    LIST_EACH (struct campaign_row, row, &rows) {
        if (row->to_hash != hash)
            continue;
        if (row->outcome < ROW_TITLE)
            campaign->counts[row->outcome]--;
        *row = (struct campaign_row){ .line = row->line, .outcome = ROW_ERASED, .to = "" };
        cursor->erased++;
    }
    part_pack(part, &rows);
    part_store_write(txn, part);
    campaign_store_write(txn, DB_UPDATE, campaign);
    files_delete_unused(txn, &file_ids);
}

/* The cursor has the last campaign that is done, and as its name the next part of the one after. */
static bool erase(void *self, struct txn *txn, const struct person *person,
                  struct erasure_cursor *cursor)
{
    int64_t id =
        db_query_int(txn->db,
                     "SELECT id FROM bida_campaigns " DB_BY_INDEX("bida_campaigns_by_tenant") //
                     "WHERE tenant = ? AND {last_id} > ? ORDER BY {last_id} LIMIT 1",
                     DB_ARGS(db_text(person->tenant), db_int(cursor->after_id)));
    struct campaign *campaign = campaign_store_find(txn, id, DB_LOCK);
    int64_t from = strtoll(cursor->after_name, NULL, 10);
    uint64_t hash = row_hash_of(person->recipient);

    (void)self;
    if (campaign == NULL)
        return id != 0;

    struct list parts = db_query(txn->db, txn->arena,
                                 "SELECT part, hashes FROM bida_campaign_parts WHERE campaign_id = "
                                 "? AND part >= ? AND part < ?",
                                 DB_ARGS(db_int(id), db_int(from), db_int(from + PARTS_PER_STEP)));

    LIST_EACH (struct db_value, part, &parts) {
        if (part_has_hash(part[1].bytes, hash))
            erase_in_part(txn, campaign, part[0].integer, hash, cursor);
    }

    from += PARTS_PER_STEP;
    if (from >= campaign->part_count) {
        cursor->kept += campaign->state == CAMPAIGN_CHECKING;
        cursor->after_id = id;
        from = 0;
    }
    snprintf(cursor->after_name, sizeof cursor->after_name, "%" PRId64, from);
    return true;
}

const struct eraser campaign_erasers[] = {
    { "campaign_rows", "these lists are still being checked; erase the recipient again afterwards",
      erase },
    { 0 },
};
