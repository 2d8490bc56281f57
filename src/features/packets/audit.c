/* A packet's money is in three places: its row, its shares and its claims. They must agree. */

#include <stdlib.h>

#include "base/hash.h"
#include "core/engine/counters.h"
#include "features/packets/packets.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/store.h"

#define PACKETS_A_PAGE 500
#define CLAIMS_A_SLICE 2048

/* A user, in less room than the name takes. */
struct claimer {
    uint64_t hash;
    int64_t seq;
};

struct review {
    struct audit_run *audit_run;
    struct shop *shop;
    const struct packet *packet;
    const int64_t *shares;
    struct owed *owed;
    struct claimer *claimers; /* room for the packet's own count */
    int64_t claim_count;
    int64_t claimed_amount;
    int64_t roll_sum;
};

/* It wraps around, as rows that were edited can hold anything. */
static int64_t add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static void review_claim(struct review *review, struct arena *scratch, const struct claim *claim)
{
    const struct packet *packet = review->packet;

    if (claim->seq < 1) {
        audit_run_report(review->audit_run, "claim",
                         "claim %" PRId64 " is before the first that was given out", claim->seq);
    } else if (claim->seq > packet->claimed_count) {
        audit_run_report(review->audit_run, "claim",
                         "claim %" PRId64 " is past the last that was given out", claim->seq);
    } else if (claim->amount != review->shares[claim->seq - 1]) {
        audit_run_report(review->audit_run, "claim",
                         "claim %" PRId64 " is " AMOUNT ", but its share was " AMOUNT, claim->seq,
                         claim->amount, review->shares[claim->seq - 1]);
    }
    if (review->claim_count < packet->claimed_count) {
        review->claimers[review->claim_count] = (struct claimer){
            hash_bytes((uint64_t)packet->number, slice_of(claim->user_id)),
            claim->seq,
        };
    }
    review->claim_count++;
    review->claimed_amount = add(review->claimed_amount, claim->amount);
    review->roll_sum = claimant_set_sum_toggle(
        review->roll_sum, claim->seq, claimant_set_mark(packet->roll_salt, claim->user_id));
    owed_add(review->owed, scratch, claim);
    shop_match(review->shop, review->audit_run, claim);
}

static void review_claims(struct review *review)
{
    int64_t after_seq = INT64_MIN;
    bool has_more = true;

    while (has_more && audit_run_goes_on(review->audit_run)) {
        struct arena *scratch = arena_new();
        struct list claims = claim_store_list(&review->audit_run->txn, scratch, review->packet,
                                              after_seq, CLAIMS_A_SLICE);

        LIST_EACH (struct claim, claim, &claims) {
            after_seq = claim->seq;
            review_claim(review, scratch, claim);
        }
        has_more = claims.count == CLAIMS_A_SLICE;
        arena_free(scratch);
    }
}

static int compare_claimers(const void *left, const void *right)
{
    const struct claimer *a = left;
    const struct claimer *b = right;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->seq > b->seq) - (a->seq < b->seq);
}

static void check_users(const struct review *review)
{
    struct claimer *claimers = review->claimers;
    size_t count = (size_t)min_i64(review->claim_count, review->packet->claimed_count);

    qsort(claimers, count, sizeof *claimers, compare_claimers);
    for (size_t i = 1; i < count; i++) {
        if (claimers[i].hash == claimers[i - 1].hash) {
            audit_run_report(review->audit_run, "claim",
                             "claims %" PRId64 " and %" PRId64 " are of one user",
                             claimers[i - 1].seq, claimers[i].seq);
        }
    }
    /* A missing or an added claim changes the sum too, but has a finding of its own. */
    if (review->claim_count == review->packet->claimed_count &&
        review->roll_sum != review->packet->roll_sum)
        audit_run_report(review->audit_run, "claim", "a claim is not of the user who made it");
}

static void check_sums(const struct review *review)
{
    struct audit_run *audit_run = review->audit_run;
    const struct packet *packet = review->packet;
    bool is_expired = packet->state == PACKET_EXPIRED;
    int64_t unclaimed = 0;

    for (int64_t i = packet->claimed_count; i < packet->share_count; i++)
        unclaimed = add(unclaimed, review->shares[i]);

    int64_t remaining = is_expired ? 0 : unclaimed;

    audit_run_compare(audit_run, "packet_sums", "claimed_count", packet->claimed_count,
                      review->claim_count);
    audit_run_compare_amount(audit_run, "packet_sums", "claimed_amount", packet->claimed_amount,
                             review->claimed_amount);
    audit_run_compare_amount(audit_run, "packet_sums", "refunded_amount", packet->refunded_amount,
                             is_expired ? unclaimed : 0);
    if (add(add(review->claimed_amount, remaining), packet->refunded_amount) != packet->amount) {
        audit_run_report(audit_run, "packet_sums",
                         AMOUNT " claimed, " AMOUNT " remaining and " AMOUNT
                                " refunded do not add up to " AMOUNT,
                         review->claimed_amount, remaining, packet->refunded_amount,
                         packet->amount);
    }
}

static bool has_possible_counts(const struct packet *packet)
{
    bool has_shares_left = packet->claimed_count < packet->share_count;

    return packet->claimed_count >= 0 && packet->claimed_count <= packet->share_count &&
           packet->share_count <= PACKET_MAX_SHARES &&
           has_shares_left == (packet->state != PACKET_EMPTY);
}

static void check_packet(struct audit_run *audit_run, struct shop *shop,
                         const struct packet *packet)
{
    struct txn *txn = &audit_run->txn;

    audit_run->result.packets++;
    if (!has_possible_counts(packet)) {
        audit_run_report(audit_run, "packet_sums",
                         "its state does not fit %" PRId64 " claims of %" PRId64 " shares",
                         packet->claimed_count, packet->share_count);
        return;
    }

    struct review review = {
        .audit_run = audit_run,
        .shop = shop,
        .packet = packet,
        .shares = shares_read(txn, txn->arena, packet, 0, packet->share_count),
        .owed = owed_new(audit_run, packet),
        .claimers =
            arena_alloc(txn->arena, (size_t)(packet->claimed_count + 1) * sizeof(struct claimer)),
    };

    if (packet->state == PACKET_EXPIRED)
        owed_add(review.owed, txn->arena, NULL);
    review_claims(&review);
    check_sums(&review);
    check_users(&review);
    owed_check(review.owed);
    shop_report_rest(shop, audit_run);
    audit_run->result.claims += review.claim_count;
}

/* `listed` is from an earlier snapshot, and has only its name, id and end. */
static void visit(struct audit_run *audit_run, struct shop *shop, const struct packet *listed,
                  const char *subject)
{
    shop_load(shop, listed);
    if (audit_run_begin(audit_run, subject)) {
        const struct packet *packet = packet_store_find(&audit_run->txn, listed->name, DB_NO_LOCK);

        if (packet != NULL && !packet->is_pruned)
            check_packet(audit_run, shop, packet);
        audit_run_end(audit_run);
    }
    shop_unload(shop);
}

/* Adds the next that are not pruned to `listed`, and moves the page on. False after the last. */
static bool list_packets(struct audit_run *audit_run, struct page_request *page,
                         struct list *listed)
{
    if (!audit_run_begin(audit_run, "packets"))
        return false;

    struct list packets = packet_store_list(&audit_run->txn, audit_run->tenant, *page);

    LIST_EACH (struct packet, packet, &packets) {
        struct packet *copy = arena_zalloc(listed->arena, sizeof *copy);

        copy->name = arena_strdup(listed->arena, packet->name);
        copy->id = arena_strdup(listed->arena, packet->id);
        copy->ended_at = packet->ended_at;
        if (!packet->is_pruned)
            list_append(listed, copy);
        page->before_id = packet->number;
    }
    audit_run_end(audit_run);
    return packets.count > page->limit;
}

/* A packet whose row was deleted would otherwise escape every check. */
static void check_none_is_missing(struct audit_run *audit_run)
{
    struct txn *txn = &audit_run->txn;
    int64_t created = 0;

    if (!audit_run_begin(audit_run, "packets"))
        return;

    struct list queues = counters_list(txn, PACKET_COUNTS, audit_run->tenant);

    LIST_EACH (struct counts, counts, &queues)
        created += counts->of[COUNT_PACKETS];
    audit_run_compare(audit_run, "packet_sums", "the count of packets", created,
                      packet_store_count(txn, audit_run->tenant));
    audit_run_end(audit_run);
}

void packets_audit(void *context, struct audit_run *audit_run)
{
    const struct packets *packets = AS_FEATURE(packets, context);
    struct page_request page = { INT64_MAX, PACKETS_A_PAGE };
    struct shop shop = { .ledger = packet_settings_ledger(packets->settings, audit_run->tenant) };
    bool has_more = true;

    check_none_is_missing(audit_run);
    while (has_more) {
        struct list listed = list_in(arena_new());

        has_more = list_packets(audit_run, &page, &listed);
        LIST_EACH (struct packet, packet, &listed) {
            if (!audit_run->is_abandoned)
                visit(audit_run, &shop, packet,
                      arena_printf(listed.arena, "packets/%s", packet->id));
        }
        arena_free(listed.arena);
    }
    foreign_close(shop.db);
}
