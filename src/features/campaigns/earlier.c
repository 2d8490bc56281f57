/* A message's key is a hash of the campaign's name and the recipient, and then one of the values.
 * It does not depend on the row's position, so a list that has been sorted or has grown sends only
 * what is new. */
#include "base/hash.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/campaigns/campaigns.h"
#include "messages/records/store.h"

#define HASH_DIGITS 16
#define KEY_PREFIX_SIZE (sizeof "csv-" - 1 + HASH_DIGITS)

static struct row_message *message_of(struct arena *arena, const struct campaign *campaign,
                                      struct campaign_row *row)
{
    struct row_message *item = arena_zalloc(arena, sizeof *item);
    const char *params = row_params(arena, &campaign->options, &campaign->fields, row);
    uint64_t in_campaign = hash_bytes(row->to_hash, slice_of(campaign->name));

    item->message.tenant = campaign->tenant;
    item->message.channel = campaign->options.channel;
    item->message.kind = campaign->options.kind;
    item->message.recipient = row->to;
    item->message.params = params;
    item->row = row;
    item->key = arena_printf(arena, "csv-%016" PRIx64 "%016" PRIx64, in_campaign,
                             hash_bytes(in_campaign, slice_of(params)));
    item->earlier = list_in(arena);
    return item;
}

static void find_earlier(struct txn *txn, const char *tenant, const struct list *items)
{
    struct arena *arena = txn->arena;
    size_t size = strlen(keys_full_name(arena, tenant, MESSAGE_KEY_SCOPE, "")) + KEY_PREFIX_SIZE;
    struct list prefixes = list_in(arena);
    struct map by_prefix = map_in(arena);

    LIST_EACH (struct row_message, item, items) {
        struct slice prefix = { keys_full_name(arena, tenant, MESSAGE_KEY_SCOPE, item->key), size };

        list_append(&prefixes, arena_text(arena, prefix));
        map_put(&by_prefix, prefix, item);
    }

    struct list keys = keys_starting_with_any(txn, &prefixes);
    struct db_args ids = db_args_in(arena, keys.count);

    LIST_EACH (struct key_row, key, &keys)
        db_args_add(&ids, db_int(key->record_id));
    db_ids_make_distinct(&ids);

    struct list messages = message_store_read(txn, ids, DB_NO_LOCK);
    struct map by_id = map_by_id(&messages);

    LIST_EACH (struct key_row, key, &keys) {
        struct row_message *item = map_get(&by_prefix, (struct slice){ key->name, size });
        struct earlier_message *earlier = arena_alloc(arena, sizeof *earlier);

        *earlier = (struct earlier_message){ key, map_get_id(&by_id, key->record_id) };
        list_append(&item->earlier, earlier);
    }
}

struct list row_messages_of(struct txn *txn, const struct campaign *campaign,
                            const struct list *rows, bool looks_for_earlier)
{
    struct list items = list_in(txn->arena);

    LIST_EACH (struct campaign_row, row, rows) {
        if (row_gets_message(row))
            list_append(&items, message_of(txn->arena, campaign, row));
    }
    if (looks_for_earlier)
        find_earlier(txn, campaign->tenant, &items);
    return items;
}

const char *earlier_message_state(const struct earlier_message *earlier)
{
    if (earlier->message != NULL)
        return message_state_names[earlier->message->state];
    return text_or(earlier->key->last_state, message_state_names[MESSAGE_UNKNOWN]);
}

bool earlier_never_went_out(struct arena *arena, const struct earlier_message *earlier)
{
    return text_matches_any("failed held cancelled expired", earlier_message_state(earlier)) &&
           (earlier->message == NULL ||
            !member_may_have_arrived(arena, earlier->message->job, &(struct retry_scope){ 0 }));
}

static bool has_same_values(const struct row_message *item, const struct earlier_message *earlier)
{
    return strstr(earlier->key->name, item->key) != NULL;
}

static void put_with_key(struct buf *out, const struct campaign *campaign,
                         const struct row_message *item, const char *key)
{
    json_begin_object(out, NULL);
    json_put_text(out, "to", item->message.recipient);
    json_put_raw(out, "params", slice_of(item->message.params));
    json_put_text(out, "key", key);
    buf_add_char(out, ',');
    buf_add_text(out, campaign->options.shared_members);
    json_end_object(out);
}

void row_message_put(struct buf *out, const struct campaign *campaign,
                     const struct row_message *item)
{
    int64_t latest_id = 0;

    LIST_EACH (struct earlier_message, earlier, &item->earlier) {
        if (has_same_values(item, earlier))
            latest_id = max_i64(latest_id, earlier->key->record_id);
    }
    put_with_key(out, campaign, item,
                 latest_id == 0 ? item->key
                                : arena_printf(out->arena, "%s-%" PRId64, item->key, latest_id));
}

bool earlier_has_same_body(struct txn *txn, const struct campaign *campaign,
                           const struct row_message *item, const struct earlier_message *earlier)
{
    struct buf body = buf_in(txn->arena);

    put_with_key(&body, campaign, item, item->key);
    return keys_fingerprint(txn->arena, buf_slice(&body)) == earlier->key->fingerprint;
}

/* It is one that was sent or may still be, if possible with the row's values, or else the latest.
 */
static const struct earlier_message *most_telling(struct arena *arena,
                                                  const struct row_message *item)
{
    const struct earlier_message *best = NULL;
    int best_rank = -1;

    LIST_EACH (struct earlier_message, earlier, &item->earlier) {
        int rank = earlier_never_went_out(arena, earlier) ? 0 : 1 + has_same_values(item, earlier);

        if (best == NULL || rank > best_rank ||
            (rank == best_rank && earlier->key->record_id > best->key->record_id)) {
            best = earlier;
            best_rank = rank;
        }
    }
    return best;
}

enum row_decision row_message_decide(struct txn *txn, const struct campaign *campaign,
                                     const struct row_message *item,
                                     const struct earlier_message **decisive)
{
    const struct earlier_message *earlier = most_telling(txn->arena, item);

    *decisive = earlier;
    if (earlier == NULL)
        return SEND_IT;
    if (!earlier_never_went_out(txn->arena, earlier))
        return has_same_values(item, earlier) ? IS_REPEAT : HAS_OTHER_VALUES;
    if (!campaign->options.is_rerun || !has_same_values(item, earlier))
        return SEND_IT;

    /* A script that changes an option after a cancellation means to send the rest. */
    bool is_skipped =
        earlier->message != NULL && (earlier->message->job->flags & JOB_IS_SKIPPED) != 0;

    return is_skipped && !earlier_has_same_body(txn, campaign, item, earlier) ? SEND_IT : IS_REPEAT;
}
