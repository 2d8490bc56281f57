/* commit.h - stores a haul: its requests, its rejects and its receipt, in one commit.
 *
 * A source with lasting receipts needs no leader among the nodes. Each landing names the version of
 * the source's row that its node knew before it looked, and is refused if another has landed since.
 */
#ifndef SOURCES_COMMIT_H
#define SOURCES_COMMIT_H

#include "core/rejects/rejects.h"
#include "transports/sources/sources.h"

/* A counter, by source, of all that has been taken from it. */
#define SOURCE_COUNTS "sources"

#define UNKNOWN_VERSION (-1)

struct source_commit {
    const struct source *source;
    struct source_batch batch; /* it may be empty */
    struct list requests;      /* one for each find */
    int64_t version;
    bool may_overfill;      /* its target */
    uint64_t connection_id; /* random; 0 before there is a connection */

    /* The answer, in the haul's arena. RC_CONFLICT: nothing is stored, as the version is another.
     * RC_TOO_MANY: nothing is stored, as the target is full. */
    int64_t stored_version;
    const char *stored_token; /* NULL if nothing is left to release */
    const char *full_path;    /* with RC_TOO_MANY: of a request whose collector is full, or NULL */
};

/* Its context is the struct sources. */
extern const struct op_kind source_commit_kind;

/* Where a source's rejects go: to its collector's shelf, if it has one. */
struct reject_owner source_reject_owner(struct arena *arena, const struct source *source);

/* Engine threads only. Runs the requests, and keeps those that are refused as rejects. If a
 * collector is full and may not be overfilled, it does nothing. */
MUST_USE enum rc source_commit_apply(const struct sources *sources, struct txn *txn,
                                     const struct source_commit *commit, struct err *err);

/* Its input is a struct outage. */
extern const struct op_kind outage_kind;

struct outage {
    const struct source *source;
    const char *error; /* NULL: it has ended */
};

#endif
