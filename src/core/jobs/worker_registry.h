/* worker_registry.h - remembers which workers have asked for work, so that people can see them. The
 * functions that take a transaction are for engine threads.
 *
 * A worker has a row for each queue that it asks. A node writes the row at most once a minute. */
#ifndef CORE_JOBS_WORKER_REGISTRY_H
#define CORE_JOBS_WORKER_REGISTRY_H

#include "core/api/request.h"
#include "core/engine/txn.h"

#define WORKER_CACHE_SLOTS 16384

struct worker_row {
    int64_t id; /* a hash of the next four */
    const char *tenant;
    const char *host;
    const char *name; /* "" if it gives none */
    const char *queue;
    int64_t seen_at;
};

/* Each slot says which row this node has written in which minute. It starts as zeros. */
struct worker_cache {
    _Atomic int64_t slots[WORKER_CACHE_SLOTS];
};

/* The strings are not copied. Any thread may call it. */
struct worker_row worker_row_of(const char *tenant, const char *host, const char *name,
                                const char *queue);

/* Reads `host` and `worker` from a request for a lease, on the transport's thread. */
struct worker_row worker_registry_read(const struct request *request, struct fields *body);

/* Records that the workers have asked for work now. */
void worker_registry_note(struct worker_cache *cache, struct txn *txn, const struct list *workers);

/* Returns up to `limit` of the rows that were written since then. */
struct list worker_registry_recent(struct txn *txn, const char *tenant, int64_t since_ms,
                                   size_t limit);

struct list worker_registry_fetch(struct txn *txn, struct db_args ids);

/* Deletes up to `limit` rows that no lease can still refer to, and returns how many. */
size_t worker_registry_prune(struct txn *txn, size_t limit);

#endif
