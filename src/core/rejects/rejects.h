/* rejects.h - what a sink, or bida itself, has refused, kept with its error until a person retries
 * or dismisses it. Collectors and sources each have a shelf of them. Engine threads only. */
#ifndef REJECTS_REJECTS_H
#define REJECTS_REJECTS_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"

#define REJECT_MAX_SIZE (4 * MIB)

/* A counter, by shelf. */
#define REJECT_COUNTS "rejects"

struct reject_owner {
    const char *tenant;
    const char *subject; /* as in a path: collectors/calls */
};

struct reject {
    int64_t id;
    const char *owner;
    int64_t rejected_at;
    const char *error;
    const char *method; /* these two are of the request that a source made, or NULL */
    const char *path;
    struct slice data; /* any bytes */
};

/* The `owner` of the shelf's rejects. */
const char *rejects_owner(struct arena *arena, struct reject_owner reject_owner);

/* Data past the limit is cut. */
struct reject *reject_new(struct txn *txn, struct slice data, const char *error);

/* Stores them, and raises an alert that lasts for a day. */
void rejects_add(const struct alerts *alerts, struct txn *txn, struct reject_owner reject_owner,
                 const struct list *rejects);

int64_t rejects_count(struct txn *txn, struct reject_owner reject_owner);

/* How much this transaction has changed that count so far. */
int64_t rejects_change(struct txn *txn, struct reject_owner reject_owner);

/* Those of the ids that are on the shelf. */
struct list rejects_fetch(struct txn *txn, struct reject_owner reject_owner, struct db_args ids,
                          enum db_locking locking);

/* The next ids, in order, of what was rejected before that time. */
struct db_args rejects_older(struct txn *txn, struct reject_owner reject_owner, int64_t after_id,
                             int64_t before_ms, size_t limit);

void rejects_collect(struct txn *txn, struct page *page, struct reject_owner reject_owner);

/* The alert ends with the last one. */
void rejects_remove(struct txn *txn, struct reject_owner reject_owner, const struct list *rejects);

#endif
