/* audits.h - reconciliation: does every count and every sum agree with the rows behind it?
 * All of it is for the thread that starts the server. */
#ifndef AUDIT_AUDITS_H
#define AUDIT_AUDITS_H

#include "alerts/alerts.h"
#include "audit/settings.h"
#include "base/stopper.h"

struct audits {
    const struct audit_settings *settings;
    const struct alerts *alerts;
    const char *store_url;
    const struct list *_Atomic tenants; /* a reload replaces it */
    int64_t first_seen_at;              /* when this node first looked whether one is due */

    struct stopper stopper;
    pthread_t thread;
    bool has_thread;
};

/* Before jobs_start. */
void audits_init(struct audits *audits, const struct audit_settings *settings,
                 const struct alerts *alerts, const char *store_url, const struct list *tenants);

struct metrics_source audits_metrics(struct audits *audits);

/* Starts this node's auditor, after jobs_start. */
void auditor_start(struct audits *audits);

/* After engine_begin_stop. An audit that is under way is left for the next start, or another node.
 */
void auditor_stop(struct audits *audits);

/* Their context is the struct audits. */
extern const struct route audit_routes[];

#endif
