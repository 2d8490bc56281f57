#include "features/packets/records/claimant_cache.h"

#include <glib.h>
#include <pthread.h>

#include "features/packets/records/store.h"

/* The roll of a million claims takes 12 MB. */
#define MOST_BYTES (64 * MIB)

#define CLAIMS_A_QUERY 4096

struct entry {
    int64_t packet_number;
    struct claimant_set roll;
    size_t counted_bytes;
    GList link;
};

struct claimant_cache {
    pthread_mutex_t lock;
    GHashTable *by_number;
    GQueue by_use; /* the latest first */
    size_t bytes;
};

static void free_entry(void *subject)
{
    struct entry *entry = subject;

    claimant_set_clear(&entry->roll);
    g_free(entry);
}

struct claimant_cache *claimant_cache_new(void)
{
    struct claimant_cache *claimant_cache = g_new0(struct claimant_cache, 1);

    pthread_mutex_init(&claimant_cache->lock, NULL);
    claimant_cache->by_number =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry);
    return claimant_cache;
}

void claimant_cache_free(struct claimant_cache *claimant_cache)
{
    g_hash_table_destroy(claimant_cache->by_number);
    pthread_mutex_destroy(&claimant_cache->lock);
    g_free(claimant_cache);
}

static struct entry *use_entry(struct claimant_cache *claimant_cache, int64_t packet_number)
{
    struct entry *entry = g_hash_table_lookup(claimant_cache->by_number, &packet_number);

    if (entry == NULL) {
        entry = g_new0(struct entry, 1);
        entry->packet_number = packet_number;
        entry->link.data = entry;
        g_hash_table_insert(claimant_cache->by_number, &entry->packet_number, entry);
    } else {
        g_queue_unlink(&claimant_cache->by_use, &entry->link);
    }
    g_queue_push_head_link(&claimant_cache->by_use, &entry->link);
    return entry;
}

/* A node that starts in the middle of a rush reads a thousand rows this way, and not a million. */
static void add_full_parts(struct claimant_set *roll, struct txn *txn, const struct packet *packet)
{
    struct arena *scratch = arena_new();
    struct list parts = shares_read_marks(txn, scratch, packet, roll->count / SHARES_A_PART,
                                          packet->claimed_count / SHARES_A_PART);

    LIST_EACH (struct share_part, part, &parts) {
        if (part->part == roll->count / SHARES_A_PART)
            claimant_set_add_packed(roll, part->part * SHARES_A_PART, part->marks);
    }
    arena_free(scratch);
}

/* A row that is missing gets the mark of nobody, so that later claims keep their places. */
static void skip_to(struct claimant_set *roll, int64_t count)
{
    while (roll->count < count)
        claimant_set_add(roll, (uint32_t)roll->count);
}

static void add_rows(struct claimant_set *roll, struct txn *txn, const struct packet *packet)
{
    struct arena *scratch = arena_new();
    int64_t end = min_i64(packet->claimed_count, roll->count + CLAIMS_A_QUERY);
    struct list claims =
        claim_store_list(txn, scratch, packet, roll->count, (size_t)(end - roll->count));

    LIST_EACH (struct claim, claim, &claims) {
        if (claim->seq <= end) {
            skip_to(roll, claim->seq - 1);
            claimant_set_add(roll, claimant_set_mark(packet->roll_salt, claim->user_id));
        }
    }
    if (!db_failed(txn->db))
        skip_to(roll, end);
    arena_free(scratch);
}

static void catch_up(struct claimant_set *roll, struct txn *txn, const struct packet *packet)
{
    claimant_set_cut(roll, packet->claimed_count);
    if (packet->claimed_count - roll->count >= SHARES_A_PART)
        add_full_parts(roll, txn, packet);
    while (roll->count < packet->claimed_count && !db_failed(txn->db))
        add_rows(roll, txn, packet);
}

struct claimant_set *claimant_cache_borrow(struct claimant_cache *claimant_cache, struct txn *txn,
                                           const struct packet *packet)
{
    pthread_mutex_lock(&claimant_cache->lock);

    struct claimant_set *roll = &use_entry(claimant_cache, packet->number)->roll;

    catch_up(roll, txn, packet);
    if (roll->sum == packet->roll_sum || db_failed(txn->db))
        return roll;

    /* It has claims that were rolled back, and others have since taken their places. */
    claimant_set_clear(roll);
    catch_up(roll, txn, packet);

    /* If it differs even now, the rows were edited, and reading them again would not help. */
    if (!db_failed(txn->db))
        roll->sum = packet->roll_sum;
    return roll;
}

void claimant_cache_give_back(struct claimant_cache *claimant_cache)
{
    struct entry *used = g_queue_peek_head(&claimant_cache->by_use);

    claimant_cache->bytes -= used->counted_bytes;
    used->counted_bytes = sizeof *used + claimant_set_bytes(&used->roll);
    claimant_cache->bytes += used->counted_bytes;

    while (claimant_cache->bytes > MOST_BYTES && claimant_cache->by_use.length > 1) {
        struct entry *oldest = g_queue_pop_tail_link(&claimant_cache->by_use)->data;

        claimant_cache->bytes -= oldest->counted_bytes;
        g_hash_table_remove(claimant_cache->by_number, &oldest->packet_number);
    }
    pthread_mutex_unlock(&claimant_cache->lock);
}

struct map claimant_cache_find_claims(struct txn *txn, const struct claimant_set *roll,
                                      const struct packet *packet, const struct list *users)
{
    struct map by_user = map_in(txn->arena);
    struct buf seqs = buf_in(txn->arena);
    size_t count = 0;

    LIST_EACH (const char, user, users) {
        uint32_t mark = claimant_set_mark(packet->roll_salt, user);

        for (int64_t seq = claimant_set_find(roll, mark, 0); seq != 0;
             seq = claimant_set_find(roll, mark, seq)) {
            struct db_value value = db_int(seq);

            buf_add(&seqs, (struct slice){ (const char *)&value, sizeof value });
            count++;
        }
    }

    struct list claims =
        claim_store_fetch(txn, packet, (struct db_args){ (void *)seqs.data, count });

    LIST_EACH (struct claim, claim, &claims)
        map_put(&by_user, slice_of(claim->user_id), claim);
    return by_user;
}
