/* shop_ledger.h - compares one packet's claims with the shop's own record of what it has paid.
 * The auditor's thread only. */
#ifndef PACKETS_SHOP_LEDGER_H
#define PACKETS_SHOP_LEDGER_H

#include "core/node/audit_run.h"
#include "db/foreign/foreign.h"
#include "features/packets/records/packet.h"
#include "features/packets/settings.h"

/* Start with the ledger, which may be NULL, and zeros. */
struct shop {
    const struct ledger *ledger;
    struct foreign *db;
    int64_t used_at_ms;
    struct err fault; /* after one, the shop is not asked again */
    bool has_told_fault;

    /* The packet in hand. `arena` is NULL if it is not being compared. */
    struct arena *arena;
    struct list rows;
    struct map unmatched; /* by user */
};

/* Reads the shop's rows. Call it before the packet's snapshot begins: then each row that it finds
 * is of a claim that the snapshot has. */
void shop_load(struct shop *shop, const struct packet *packet, int64_t now_ms);

/* Within the snapshot: for each claim, and then once. */
void shop_match(struct shop *shop, struct audit_run *audit_run, const struct claim *claim);
void shop_report_rest(struct shop *shop, struct audit_run *audit_run);

/* After each shop_load. */
void shop_unload(struct shop *shop);

void shop_fini(struct shop *shop);

#endif
