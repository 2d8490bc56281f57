/* Audits packets. A packet's row, its shares and its claims must all agree about its money. */
#include <stdlib.h>

#include "base/hash.h"
#include "core/engine/counters.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

#define PACKETS_PER_PAGE 500
#define CLAIMS_PER_SLICE 2048

/* A hash stands for the user, as it takes less memory than the name. */
struct claimant {
    uint64_t hash;
    int64_t seq;
};

struct packet_audit {
    struct audit_run *run;
    struct ledger_check *check;
    const struct packet *packet;
    const int64_t *shares;
    struct owed_payouts *owed;
    struct claimant *claimants; /* room for the packet's own count */
    int64_t claim_count;
    int64_t claimed_amount;
    int64_t claimant_checksum;
};

/* Rows that someone has edited can hold any number, so the sum may overflow. */
static int64_t add_wrapping(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static void check_claim(struct packet_audit *audit, struct arena *scratch,
                        const struct claim *claim)
{
    const struct packet *packet = audit->packet;

    if (claim->seq < 1) {
        audit_run_report(audit->run, "claim",
                         "claim %" PRId64 " is before the first that was given out", claim->seq);
    } else if (claim->seq > packet->claimed_count) {
        audit_run_report(audit->run, "claim",
                         "claim %" PRId64 " is past the last that was given out", claim->seq);
    } else if (claim->amount != audit->shares[claim->seq - 1]) {
        audit_run_report(audit->run, "claim",
                         "claim %" PRId64 " is " AMOUNT ", but its share was " AMOUNT, claim->seq,
                         claim->amount, audit->shares[claim->seq - 1]);
    }
    if (audit->claim_count < packet->claimed_count) {
        audit->claimants[audit->claim_count] = (struct claimant){
            hash_bytes((uint64_t)packet->number, slice_of(claim->user_id)),
            claim->seq,
        };
    }
    audit->claim_count++;
    audit->claimed_amount = add_wrapping(audit->claimed_amount, claim->amount);
    audit->claimant_checksum = claimant_checksum_toggle(
        audit->claimant_checksum, claim->seq, claimant_hash(packet->hash_salt, claim->user_id));
    owed_add(audit->owed, scratch, claim);
    ledger_check_claim(audit->check, audit->run, claim);
}

static void check_claims(struct packet_audit *audit)
{
    int64_t after_seq = INT64_MIN;
    bool has_more = true;

    while (has_more && audit_run_may_continue(audit->run)) {
        struct arena *scratch = arena_new();
        struct list claims =
            claim_store_list(&audit->run->txn, scratch, audit->packet, after_seq, CLAIMS_PER_SLICE);

        LIST_EACH (struct claim, claim, &claims) {
            after_seq = claim->seq;
            check_claim(audit, scratch, claim);
        }
        has_more = claims.count == CLAIMS_PER_SLICE;
        arena_free(scratch);
    }
}

static int compare_claimants(const void *left, const void *right)
{
    const struct claimant *a = left;
    const struct claimant *b = right;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->seq > b->seq) - (a->seq < b->seq);
}

static void check_users(const struct packet_audit *audit)
{
    struct claimant *claimants = audit->claimants;
    size_t count = (size_t)min_i64(audit->claim_count, audit->packet->claimed_count);

    qsort(claimants, count, sizeof *claimants, compare_claimants);
    for (size_t i = 1; i < count; i++) {
        if (claimants[i].hash == claimants[i - 1].hash) {
            audit_run_report(audit->run, "claim",
                             "claims %" PRId64 " and %" PRId64 " belong to the same user",
                             claimants[i - 1].seq, claimants[i].seq);
        }
    }
    /* A missing or an extra claim changes the checksum too, but is reported separately. */
    if (audit->claim_count == audit->packet->claimed_count &&
        audit->claimant_checksum != audit->packet->claimant_checksum)
        audit_run_report(audit->run, "claim", "a claim's user is not the one who made the claim");
}

static void check_sums(const struct packet_audit *audit)
{
    struct audit_run *run = audit->run;
    const struct packet *packet = audit->packet;
    bool is_expired = packet->state == PACKET_EXPIRED;
    int64_t unclaimed = 0;

    for (int64_t i = packet->claimed_count; i < packet->share_count; i++)
        unclaimed = add_wrapping(unclaimed, audit->shares[i]);

    int64_t remaining = is_expired ? 0 : unclaimed;

    audit_run_compare(run, "packet_sums", "claimed_count", packet->claimed_count,
                      audit->claim_count);
    audit_run_compare_amount(run, "packet_sums", "claimed_amount", packet->claimed_amount,
                             audit->claimed_amount);
    audit_run_compare_amount(run, "packet_sums", "refunded_amount", packet->refunded_amount,
                             is_expired ? unclaimed : 0);
    if (add_wrapping(add_wrapping(audit->claimed_amount, remaining), packet->refunded_amount) !=
        packet->amount) {
        audit_run_report(run, "packet_sums",
                         AMOUNT " claimed, " AMOUNT " remaining and " AMOUNT
                                " refunded do not add up to " AMOUNT,
                         audit->claimed_amount, remaining, packet->refunded_amount, packet->amount);
    }
}

static bool has_possible_counts(const struct packet *packet)
{
    bool has_shares_left = packet->claimed_count < packet->share_count;

    return packet->claimed_count >= 0 && packet->claimed_count <= packet->share_count &&
           packet->share_count <= PACKET_MAX_SHARES &&
           has_shares_left == (packet->state != PACKET_EMPTY);
}

static void check_packet(struct audit_run *run, struct ledger_check *check,
                         const struct packet *packet)
{
    struct txn *txn = &run->txn;

    run->result.packets++;
    if (!has_possible_counts(packet)) {
        audit_run_report(run, "packet_sums",
                         "its state does not fit %" PRId64 " claims of %" PRId64 " shares",
                         packet->claimed_count, packet->share_count);
        return;
    }

    struct packet_audit audit = {
        .run = run,
        .check = check,
        .packet = packet,
        .shares = shares_read(txn, txn->arena, packet, 0, packet->share_count),
        .owed = owed_new(run, packet),
        .claimants =
            arena_alloc(txn->arena, (size_t)(packet->claimed_count + 1) * sizeof(struct claimant)),
    };

    if (packet->state == PACKET_EXPIRED)
        owed_add(audit.owed, txn->arena, NULL);
    check_claims(&audit);
    check_sums(&audit);
    check_users(&audit);
    owed_check(audit.owed);
    ledger_check_finish(check, run);
    run->result.claims += audit.claim_count;
}

/* `listed` is from an earlier snapshot, and has only its name, id and end. */
static void audit_packet(struct audit_run *run, struct ledger_check *check,
                         const struct packet *listed, const char *subject)
{
    ledger_check_load(check, listed);
    if (audit_run_begin(run, subject)) {
        const struct packet *packet = packet_store_find(&run->txn, listed->name, DB_NO_LOCK);

        if (packet != NULL && !packet->is_pruned)
            check_packet(run, check, packet);
        audit_run_end(run);
    }
    ledger_check_unload(check);
}

/* Appends the next page's unpruned packets to `listed`. Returns false after the last page. */
static bool list_packets(struct audit_run *run, struct page_request *page, struct list *listed)
{
    if (!audit_run_begin(run, "packets"))
        return false;

    struct list packets = packet_store_list(&run->txn, run->tenant, *page);

    LIST_EACH (struct packet, packet, &packets) {
        struct packet *copy = arena_zalloc(listed->arena, sizeof *copy);

        copy->name = arena_strdup(listed->arena, packet->name);
        copy->id = arena_strdup(listed->arena, packet->id);
        copy->ended_at = packet->ended_at;
        if (!packet->is_pruned)
            list_append(listed, copy);
        page->before_id = packet->number;
    }
    audit_run_end(run);
    return packets.count > page->limit;
}

/* A packet whose row was deleted would otherwise escape every check. */
static void check_none_is_missing(struct audit_run *run)
{
    struct txn *txn = &run->txn;
    int64_t created = 0;

    if (!audit_run_begin(run, "packets"))
        return;

    struct list queues = counters_list(txn, PACKET_COUNTS, run->tenant);

    LIST_EACH (struct counts, counts, &queues)
        created += counts->of[COUNT_PACKETS];
    audit_run_compare(run, "packet_sums", "the count of packets", created,
                      packet_store_count(txn, run->tenant));
    audit_run_end(run);
}

void packets_audit(void *context, struct audit_run *run)
{
    const struct packets *packets = AS_FEATURE(packets, context);
    struct page_request page = { INT64_MAX, PACKETS_PER_PAGE };
    struct ledger_check check = { .ledger = packets_find_ledger(packets, run->tenant) };
    bool has_more = true;

    check_none_is_missing(run);
    while (has_more) {
        struct list listed = list_in(arena_new());

        has_more = list_packets(run, &page, &listed);
        LIST_EACH (struct packet, packet, &listed) {
            if (!run->is_abandoned)
                audit_packet(run, &check, packet,
                             arena_printf(listed.arena, "packets/%s", packet->id));
        }
        arena_free(listed.arena);
    }
    foreign_close(check.db);
}
