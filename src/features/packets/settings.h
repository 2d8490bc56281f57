/* settings.h - what the settings say about red packets. Constant once read, so any thread. */
#ifndef PACKETS_SETTINGS_H
#define PACKETS_SETTINGS_H

#include "core/node/node.h"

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
void packet_settings_read(struct packet_settings *settings, struct settings_file *file);

/* NULL if the tenant has none. */
const struct ledger *packet_settings_ledger(const struct packet_settings *settings,
                                            const char *tenant);

extern const struct setting packet_settings[];

#endif
