/* audits.h - reconciliation: does every count and every sum agree with the rows behind it?
 * Each feature brings its own checks, and this runs them. Private to audit/. */
#ifndef CORE_AUDIT_AUDITS_H
#define CORE_AUDIT_AUDITS_H

#include "core/alerts/alerts.h"

struct audits {
    const char *feature_name;
    struct node *node;
    int64_t every_ms;         /* 0: only on demand */
    int64_t first_checked_at; /* when this node first checked whether an audit is due */
    pthread_t thread;
    bool has_thread;
};

/* These start and join the auditor's thread. An audit that is running at a stop is left for the
 * next start, or for another node. */
void auditor_start(void *self);
void auditor_stop(void *self);

extern const struct route audit_routes[];

#endif
