/* packets.h - red packets: a sum that is split into shares, which users claim. Only the thread that
 * has the transaction may call these functions, unless a comment says otherwise. */
#ifndef FEATURES_PACKETS_PACKETS_H
#define FEATURES_PACKETS_PACKETS_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"
#include "core/node/audit_run.h"
#include "core/node/erasure.h"
#include "db/foreign/foreign.h"
#include "features/packets/records/packet.h"

/* These counters are kept for each payout queue, with "" for packets that have none. */
#define PACKET_COUNTS "packets"

/* This counts each packet's pruned payout jobs, so that an audit does not call them missing. */
#define PRUNED_PAYOUTS "pruned payouts"

enum packet_count {
    COUNT_PACKETS,
    COUNT_CLAIMS,
    COUNT_REFUNDS,
};

struct packets {
    const char *feature_name;

    /* These come from the settings. They never change, so any thread may read them. */
    struct slice public_key; /* PEM that crypto_encryptor_new accepts, or absent */
    int64_t ip_max;          /* 0: no limit */
    int64_t ip_window_ms;
    int64_t payout_overdue_ms;
    int64_t retention_ms; /* may be UNLIMITED */
    struct list ledgers;

    struct jobs *jobs;
    const struct alerts *alerts;
    struct queue expiry_queue;
    struct claimant_cache *claimant_cache;

    /* Only the thread that writes replies uses it. It is NULL if amounts are not encrypted. */
    struct crypto_encryptor *encryptor;

    /* Only the thread that reads requests uses the limiter. It is NULL if there is no limit. */
    struct rate_limiter *rate_limiter;
    uint64_t rate_limiter_salt;
};

/* Adds to one of the packet's PACKET_COUNTS. */
void packets_count(struct txn *txn, const struct packet *packet, enum packet_count count,
                   int64_t times);

/* settings.c reads the settings into the struct packets. */

/* A ledger is a shop's own record of the claims that it has paid. */
struct ledger {
    const char *tenant;
    const char *url;
    const char *query; /* gives a user and an amount for each; "?" stands for the packet's id */
    int64_t grace_ms;  /* how long a claim may take to get there */
    int64_t within_ms; /* a packet that ended longer ago is not compared */
};

void packets_configure(void *self, struct node *node, struct settings_file *file);

/* Returns NULL if the tenant has no ledger. */
const struct ledger *packets_find_ledger(const struct packets *packets, const char *tenant);

extern const struct setting packet_settings[];

/* claim_group.c decides all the claims of one commit together. Each packet is read, locked and
 * written once, however many users ask. One that has no share to give is only read. */

struct claim_request {
    const char *packet_name;
    const char *user;
    const char *ip; /* these two may be NULL */
    const char *device;
    const char *block_names[BLOCK_KIND_COUNT]; /* NULL for what was not given */
    bool wants_chinese;

    /* This is the result, in the transaction's arena. It is NULL if the operation was refused. */
    const struct claim *claim;
    struct claim answer; /* the numbers of `claim`, which outlast the transaction */
};

/* Sets the `claim` of each operation's claim_request, and its `has_created` or `err`. */
void claim_group_decide(const struct packets *packets, struct txn *txn, const struct list *ops);

/* payouts.c makes the jobs that tell the shop's wallet to pay a claim or a refund. */

/* Returns the payload of the claim's payout or, if `claim` is NULL, of the packet's refund. */
struct slice payout_payload(struct arena *arena, const struct packet *packet,
                            const struct claim *claim);

/* Appends that job to `payouts` and returns its id. Returns 0 if the packet has no payout queue. */
int64_t payout_add(struct txn *txn, struct list *payouts, const struct packet *packet,
                   const struct claim *claim);

/* This periodic job raises an alert while a payout is overdue. */
int64_t payouts_watch(void *context, struct txn *txn);

/* This observer guards payouts against manual changes, and counts those that are pruned. */
extern const struct job_observer payouts_observer;

/* expiry.c ends a packet: it refunds what is left, and later prunes the claims. */

/* Returns the built-in queue that has a job for each packet's expiry. The main thread calls it. */
struct queue expiry_queue(struct packets *packets);

void expiry_schedule(const struct packets *packets, struct txn *txn, const struct packet *packet);

/* Moves the life of a packet that has not opened, when the date steps. It is a job_observer's. */
void expiry_follow_date(void *context, struct txn *txn, const struct job *job);

/* Expires a packet that is locked and has not ended, and stores it with its refund. */
void expiry_apply(const struct packets *packets, struct txn *txn, struct packet *packet);

/* This periodic job deletes claims and shares once their retention has passed. The packet's row
 * stays, so that its id is never used again. */
int64_t expiry_prune(void *context, struct txn *txn);

/* owed_payouts.c matches the payouts that one packet owes with the jobs in the store. Only the
 * auditor's thread calls it, within the packet's snapshot, whose arena holds the result. */

struct owed_payouts *owed_new(struct audit_run *run, const struct packet *packet);

/* Adds the payout of a claim or, if that is NULL, of the refund. */
void owed_add(struct owed_payouts *owed, struct arena *scratch, const struct claim *claim);

/* Reports each payout that is missing, altered or not owed. */
void owed_check(struct owed_payouts *owed);

/* shop_ledger.c compares a packet's claims with the shop's ledger, on the auditor's thread. */

/* Set `ledger`, which may be NULL, and leave the rest zero. Close `db` at the end. */
struct ledger_check {
    const struct ledger *ledger;
    struct foreign *db;
    int64_t used_at_ms;
    struct err fault; /* after one, the shop is not asked again */
    bool has_reported_fault;

    /* These belong to the current packet. `arena` is NULL if it is not being compared. */
    struct arena *arena;
    struct list rows;
    struct map unmatched; /* by user */
};

/* Reads the shop's rows. Call it before the packet's snapshot begins: then each row that it finds
 * is of a claim that the snapshot has. */
void ledger_check_load(struct ledger_check *check, const struct packet *packet);

/* Within the snapshot, call the first for each claim, and then the second once. */
void ledger_check_claim(struct ledger_check *check, struct audit_run *run,
                        const struct claim *claim);
void ledger_check_finish(struct ledger_check *check, struct audit_run *run);

/* Call this after each ledger_check_load. */
void ledger_check_unload(struct ledger_check *check);

/* view.c writes packets and claims as JSON. It reads no share, so no unclaimed one can leak. */

void claim_view_put(struct buf *out, const char *name, const struct claim *claim, bool is_masked);

/* Writes the packet's terms and counts, for a list. */
record_writer packet_view_put_brief;

/* Writes those, and also the luckiest claim and the first claims. */
void packet_view_put(struct txn *txn, struct op *op, const struct packet *packet);

/* These are for the row in feature.c. Their context is the struct packets. */

extern const struct route packet_routes[];
extern const struct route claim_routes[];
extern const struct eraser packet_erasers[];

void packets_audit(void *context, struct audit_run *run);

/* Checks the id in the path, and returns the packet's name. A route's `read` calls it. */
const char *route_read_packet(struct request *request);

void route_refuse_missing(struct op *op);
enum rc route_refuse_frozen(struct op *op);

/* Adds what the caller did to the packet in the path to the action log. */
void route_log_action(struct txn *txn, struct op *op, const char *verb, const char *reason);

/* Returns the packet in the path. If there is none, it refuses the operation and returns NULL. */
struct packet *route_find_packet(struct txn *txn, struct op *op, enum db_locking locking);

#endif
