/* metrics.h - writes the Prometheus text format. One thread at a time. */
#ifndef API_METRICS_H
#define API_METRICS_H

#include "core/engine/txn.h"

/* A feature's part of /metrics. It runs on a reader. */
struct metrics_source {
    void (*write)(void *context, struct txn *txn, struct buf *out);
    void *context;
};

/* Users name their queues and carriers, so only this many of a tenant's get series of their own. */
#define METRICS_MAX_SUBJECTS 200
#define METRICS_OTHER_SUBJECTS "@other"

/* Like counters_list for all tenants, but within that limit: the first by name, bida's own, and the
 * sum of the rest. */
struct list metrics_counts(struct txn *txn, const char *kind);

/* Starts a family. `type` is "counter" or "gauge". Its samples must follow before the next. */
void metrics_describe(struct buf *out, const char *name, const char *type, const char *help);

/* `labels` alternate names and values, and end with NULL. Values must be ones that need no
 * escaping, as the names of tenants, queues and states are. */
void metrics_put(struct buf *out, const char *name, const char *const *labels, double value);

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A family with one sample and no labels. */
void metrics_put_single(struct buf *out, const char *name, const char *type, const char *help,
                        double value);

#endif
