/* metrics.h - writes the Prometheus text format. One thread at a time. */
#ifndef CORE_API_METRICS_H
#define CORE_API_METRICS_H

#include "core/engine/txn.h"

/* A source writes one part of /metrics. It runs on a reader. */
struct metrics_source {
    void (*write)(void *context, struct txn *txn, struct buf *out);
    void *context;
};

/* Users name their queues and carriers, so only this many of a tenant's get series of their own. */
#define METRICS_MAX_SUBJECTS 200
#define METRICS_OTHER_SUBJECTS "@other"

/* Works like counters_list for all tenants, but keeps to that limit. It returns the first subjects
 * by name, bida's own subjects, and the sum of the rest. */
struct list metrics_counts(struct txn *txn, const char *kind);

/* Starts a metric family. `type` is "counter" or "gauge". Its samples must follow directly. */
void metrics_describe(struct buf *out, const char *name, const char *type, const char *help);

/* `labels` alternate names and values, and end with NULL. The values are not escaped, which is safe
 * for the names of tenants, queues and states. */
void metrics_put(struct buf *out, const char *name, const char *const *labels, double value);

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Writes a family that has one sample and no labels. */
void metrics_put_single(struct buf *out, const char *name, const char *type, const char *help,
                        double value);

#endif
