/* action_log.h - the log of who did what by hand, and why. Engine threads only. */
#ifndef API_ACTION_LOG_H
#define API_ACTION_LOG_H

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

/* What the caller of `request` does now, to one record. The subject is left to fill in. */
struct action action_by(const struct txn *txn, const struct request *request, const char *verb,
                        const char *reason);

/* Stores the action, and writes it to the server's log. Returns its id. An action that has one
 * already gets its new count. */
int64_t actions_record(struct txn *txn, struct action action);

/* Deletes up to `limit` actions from before `cutoff_ms`, and returns how many. */
size_t actions_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

extern const struct route action_routes[];

#endif
