#include "features/packets/records/store.h"

#include <glib.h>
#include <pthread.h>

/* The set for a million claims takes 12 MB. */
#define CACHE_MAX_BYTES (64 * MIB)

#define CLAIMS_PER_QUERY 4096

struct entry {
    int64_t packet_number;
    struct claimant_set set;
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

    claimant_set_clear(&entry->set);
    g_free(entry);
}

struct claimant_cache *claimant_cache_new(void)
{
    struct claimant_cache *cache = g_new0(struct claimant_cache, 1);

    pthread_mutex_init(&cache->lock, NULL);
    cache->by_number = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry);
    return cache;
}

void claimant_cache_free(struct claimant_cache *cache)
{
    g_hash_table_destroy(cache->by_number);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

static struct entry *use_entry(struct claimant_cache *cache, int64_t packet_number)
{
    struct entry *entry = g_hash_table_lookup(cache->by_number, &packet_number);

    if (entry == NULL) {
        entry = g_new0(struct entry, 1);
        entry->packet_number = packet_number;
        entry->link.data = entry;
        g_hash_table_insert(cache->by_number, &entry->packet_number, entry);
    } else {
        g_queue_unlink(&cache->by_use, &entry->link);
    }
    g_queue_push_head_link(&cache->by_use, &entry->link);
    return entry;
}

/* With these, a node that starts after a million claims reads only a thousand rows. */
static void add_full_parts(struct claimant_set *set, struct txn *txn, const struct packet *packet)
{
    struct arena *scratch = arena_new();
    struct list parts = shares_read_hashes(txn, scratch, packet, set->count / SHARES_PER_PART,
                                           packet->claimed_count / SHARES_PER_PART);

    LIST_EACH (struct share_part, part, &parts) {
        if (part->part == set->count / SHARES_PER_PART)
            claimant_set_add_packed(set, part->part * SHARES_PER_PART, part->hashes);
    }
    arena_free(scratch);
}

/* A missing row gets a hash that belongs to nobody, so that later claims keep their places. */
static void skip_to(struct claimant_set *set, int64_t count)
{
    while (set->count < count)
        claimant_set_add(set, (uint32_t)set->count);
}

static void add_rows(struct claimant_set *set, struct txn *txn, const struct packet *packet)
{
    struct arena *scratch = arena_new();
    int64_t end = min_i64(packet->claimed_count, set->count + CLAIMS_PER_QUERY);
    struct list claims =
        claim_store_list(txn, scratch, packet, set->count, (size_t)(end - set->count));

    LIST_EACH (struct claim, claim, &claims) {
        if (claim->seq <= end) {
            skip_to(set, claim->seq - 1);
            claimant_set_add(set, claimant_hash(packet->hash_salt, claim->user_id));
        }
    }
    if (!db_failed(txn->db))
        skip_to(set, end);
    arena_free(scratch);
}

static void catch_up(struct claimant_set *set, struct txn *txn, const struct packet *packet)
{
    claimant_set_truncate(set, packet->claimed_count);
    if (packet->claimed_count - set->count >= SHARES_PER_PART)
        add_full_parts(set, txn, packet);
    while (set->count < packet->claimed_count && !db_failed(txn->db))
        add_rows(set, txn, packet);
}

struct claimant_set *claimant_cache_lock(struct claimant_cache *cache, struct txn *txn,
                                         const struct packet *packet)
{
    pthread_mutex_lock(&cache->lock);

    struct claimant_set *set = &use_entry(cache, packet->number)->set;

    catch_up(set, txn, packet);
    if (set->checksum == packet->claimant_checksum || db_failed(txn->db))
        return set;

    /* The set has claims that were rolled back, and others have since taken their places. */
    claimant_set_clear(set);
    catch_up(set, txn, packet);

    /* If it differs even now, the rows were edited, and reading them again would not help. */
    if (!db_failed(txn->db))
        set->checksum = packet->claimant_checksum;
    return set;
}

void claimant_cache_unlock(struct claimant_cache *cache)
{
    struct entry *used = g_queue_peek_head(&cache->by_use);

    cache->bytes -= used->counted_bytes;
    used->counted_bytes = sizeof *used + claimant_set_bytes(&used->set);
    cache->bytes += used->counted_bytes;

    while (cache->bytes > CACHE_MAX_BYTES && cache->by_use.length > 1) {
        struct entry *oldest = g_queue_pop_tail_link(&cache->by_use)->data;

        cache->bytes -= oldest->counted_bytes;
        g_hash_table_remove(cache->by_number, &oldest->packet_number);
    }
    pthread_mutex_unlock(&cache->lock);
}

struct map claimant_cache_find_claims(struct txn *txn, const struct claimant_set *set,
                                      const struct packet *packet, const struct list *users)
{
    struct map by_user = map_in(txn->arena);
    struct buf seqs = buf_in(txn->arena);

    LIST_EACH (const char, user, users) {
        uint32_t hash = claimant_hash(packet->hash_salt, user);

        for (int64_t seq = claimant_set_find(set, hash, 0); seq != 0;
             seq = claimant_set_find(set, hash, seq)) {
            struct db_value value = db_int(seq);

            buf_add(&seqs, (struct slice){ (const char *)&value, sizeof value });
        }
    }

    struct db_args args = { (void *)seqs.data, seqs.size / sizeof(struct db_value) };
    struct list claims = claim_store_fetch(txn, packet, args);

    LIST_EACH (struct claim, claim, &claims)
        map_put(&by_user, slice_of(claim->user_id), claim);
    return by_user;
}
