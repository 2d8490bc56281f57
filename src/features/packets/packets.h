/* packets.h - red packets: a sum that is cut into shares, which users claim. Private to packets/.
 */
#ifndef FEATURES_PACKETS_PACKETS_H
#define FEATURES_PACKETS_PACKETS_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"
#include "core/node/audit_run.h"
#include "core/node/erasure.h"
#include "db/foreign/foreign.h"
#include "features/packets/records/packet.h"

/* Counters, by payout queue; "" stands for none. */
#define PACKET_COUNTS "packets"

/* Counters, by packet: the payouts that have been pruned, so that an audit does not miss them. */
#define PRUNED_PAYOUTS "pruned payouts"

enum packet_count {
    COUNT_PACKETS,
    COUNT_CLAIMS,
    COUNT_REFUNDS,
};

struct packets {
    const char *feature_name;
    const struct packet_settings *settings;
    struct jobs *jobs;
    const struct alerts *alerts;
    struct queue expiry_queue;
    struct claimant_cache *claimant_cache;
    struct crypto_key *key; /* NULL if amounts are not encrypted */

    /* For the thread that reads requests. NULL if there is no limit. */
    struct rate_limiter *rate_limiter;
    uint64_t rate_limiter_salt;
};

/* Engine threads only. Adds to one of the packet's PACKET_COUNTS. */
void packets_count(struct txn *txn, const struct packet *packet, enum packet_count count,
                   int64_t times);

/* settings.c: what the settings say about red packets. Constant once read, so any thread. */

/* Where a shop keeps its own record of the claims that it has paid. */
struct ledger {
    const char *tenant;
    const char *url;
    const char *query; /* gives a user and an amount for each; "?" stands for the packet's id */
    int64_t grace_ms;  /* how long a claim may take to get there */
    int64_t within_ms; /* a packet that ended longer ago is not compared */
};

struct packet_settings {
    struct slice public_key; /* PEM that crypto_key_new accepts, or absent */
    int64_t ip_max;          /* 0: no limit */
    int64_t ip_window_ms;
    int64_t payout_overdue_ms;
    int64_t retention_ms; /* may be UNLIMITED */
    struct list ledgers;
};

/* Reads `packets` and `audit.claims`. */
void packets_configure(void *self, struct node *node, struct settings_file *file);

/* NULL if the tenant has none. */
const struct ledger *packet_settings_ledger(const struct packet_settings *settings,
                                            const char *tenant);

extern const struct setting packet_settings[];

/* claim_group.c: decides all the claims of one commit together. Engine threads only.
 *
 * Each packet is read, locked and written once, however many ask. Where no share can be given
 * out, nothing is locked or written. */

/* One request for a share. */
struct claim_request {
    const char *packet_name;
    const char *user;
    const char *ip; /* these two may be NULL */
    const char *device;
    const char *block_names[BLOCK_KIND_COUNT]; /* NULL for what was not given */
    bool wants_chinese;

    /* The outcome, in the transaction's arena. NULL if the operation was refused. */
    const struct claim *claim;
};

/* Each operation's input is a bid. Sets its `claim`, and the operation's `has_created` or `err`. */
void claim_group_decide(const struct packets *packets, struct txn *txn, const struct list *ops);

/* payouts.c: the jobs that tell the shop's wallet to pay a claim or a refund.
 * For the thread that has the transaction. */

/* The payload of the claim's payout or, if `claim` is NULL, of the packet's refund. */
struct slice payout_payload(struct arena *arena, const struct packet *packet,
                            const struct claim *claim);

/* Adds that job to `payouts`, for jobs_save, and returns its id; or 0 if the packet has no payout
 * queue. */
int64_t payout_add(struct txn *txn, struct list *payouts, const struct packet *packet,
                   const struct claim *claim);

/* The chore that raises an alert while a payout is overdue. Its context is the struct packets. */
int64_t payouts_watch(void *context, struct txn *txn);

/* Guards payouts against changes by hand, and counts those that are pruned. */
extern const struct job_observer payouts_observer;

/* expiry.c: the end of a packet: its refund, and later the pruning of its claims.
 * Engine threads only, but for expiry_queue. */

/* The built-in queue that has a job for each packet, due when that expires. */
struct queue expiry_queue(struct packets *packets);

/* For a new packet. */
void expiry_schedule(const struct packets *packets, struct txn *txn, const struct packet *packet);

/* Expires a packet that is open and locked, and stores it with its refund. */
void expiry_apply(const struct packets *packets, struct txn *txn, struct packet *packet);

/* The chore that deletes claims and shares past the retention. The packet's row stays, so that its
 * id is never used again. Its context is the struct packets. */
int64_t expiry_prune(void *context, struct txn *txn);

/* owed_payouts.c: the payouts that one packet owes, to be matched with the jobs in the store.
 * The auditor's thread only, within the packet's snapshot. */

/* It lives in the snapshot's arena. */
struct owed_payouts *owed_new(struct audit_run *run, const struct packet *packet);

/* Adds the payout of a claim or, if that is NULL, of the refund. */
void owed_add(struct owed_payouts *owed, struct arena *scratch, const struct claim *claim);

/* Reports each payout that is missing, altered or not owed. */
void owed_check(struct owed_payouts *owed);

/* shop_ledger.c: compares one packet's claims with the shop's own record of what it has paid.
 * The auditor's thread only. */

/* Start with the ledger, which may be NULL, and zeros. */
struct ledger_check {
    const struct ledger *ledger;
    struct foreign *db;
    int64_t used_at_ms;
    struct err fault; /* after one, the shop is not asked again */
    bool has_reported_fault;

    /* The packet in hand. `arena` is NULL if it is not being compared. */
    struct arena *arena;
    struct list rows;
    struct map unmatched; /* by user */
};

/* Reads the shop's rows. Call it before the packet's snapshot begins: then each row that it finds
 * is of a claim that the snapshot has. */
void ledger_check_load(struct ledger_check *check, const struct packet *packet);

/* Within the snapshot: for each claim, and then once. */
void ledger_check_claim(struct ledger_check *check, struct audit_run *run,
                        const struct claim *claim);
void ledger_check_finish(struct ledger_check *check, struct audit_run *run);

/* After each ledger_check_load. */
void ledger_check_unload(struct ledger_check *check);

/* view.c: packets and claims as clients see them. Engine threads only.
 * Nothing here reads a share, so none that is unclaimed can be shown. */

void claim_view_put(struct buf *out, const char *name, const struct claim *claim, bool is_masked);

/* The terms and the counts, for a list. */
record_writer packet_view_put_brief;

/* The same, with the luckiest claim and the first ones. */
void packet_view_put(struct txn *txn, struct op *op, const struct packet *packet);

/* The feature's routes, and what they share. Their context is the struct packets. */

extern const struct route packet_routes[];
extern const struct route claim_routes[];
extern const struct eraser packet_erasers[];

void packets_audit(void *context, struct audit_run *run);

/* Checks the id in the path, and gives the packet's name. */
const char *route_read_packet(struct request *request);

void route_refuse_missing(struct op *op);

/* Adds what the caller did to the packet in the path to the action log. */
void route_log_action(struct txn *txn, struct op *op, const char *verb, const char *reason);

/* The packet in the path. If there is none, it refuses the operation and gives NULL. */
struct packet *route_find_packet(struct txn *txn, struct op *op, enum db_locking locking);

#endif
