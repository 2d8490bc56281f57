/* action_log.h - the log of who did what by hand, and why. Engine threads only. */
#ifndef CORE_API_ACTION_LOG_H
#define CORE_API_ACTION_LOG_H

#include "core/api/request.h"
#include "core/engine/txn.h"

#define REASON_MAX_SIZE 2000
#define OLD_VALUE_MAX_SIZE (8 * KIB)

struct action {
    int64_t id;
    const char *tenant;
    int64_t done_at;
    const char *actor;     /* the token's name */
    const char *verb;      /* such as retry, pause or erase */
    const char *subject;   /* as in a path: jobs/17, queues/orders */
    const char *reason;    /* may be NULL */
    const char *old_value; /* of a template or a code that was changed; may be NULL */
    int64_t affected;
};

/* Describes what the caller of `request` is doing to one record. The subject is left empty. */
struct action action_by(const struct txn *txn, const struct request *request, const char *verb,
                        const char *reason);

/* Stores the action, writes it to the server's log, and returns its id. If the action has an id
 * already, only its count is updated. */
int64_t actions_record(struct txn *txn, struct action action);

/* Deletes up to `limit` actions from before `cutoff_ms`, and returns how many. */
size_t actions_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

extern const struct route action_routes[];

#endif
