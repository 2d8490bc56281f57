/* destination.h - another party's server, to which bida sends work: a provider, the endpoint of a
 * pushed queue, or the receiver of a webhook. It never changes, so any thread may read it. */
#ifndef CORE_JOBS_RULES_DESTINATION_H
#define CORE_JOBS_RULES_DESTINATION_H

#include "core/jobs/rules/health.h"
#include "core/jobs/rules/rate.h"

/* Which failures count against a destination. A webhook has two destinations, its host and its URL,
 * so that one broken URL does not stop the other URLs of its host. */
enum failure_scope {
    COUNTS_ANY_FAILURE,
    COUNTS_EACH_PATH_ONCE,
    COUNTS_ALL_BUT_UNREACHABLE,
};

struct destination {
    const char *name; /* the key of its health; NULL if it has none and is always up */
    struct breaker breaker;
    enum failure_scope scope;
    struct rate rate;
    int64_t max_in_flight; /* attempts of one tenant on one node; 0 is no limit */

    /* These appear in the log and in alerts, so they must contain nothing private. */
    const char *kind;    /* such as "provider"; the types of its alerts start with it */
    const char *label;   /* which one of that kind */
    const char *subject; /* of its alerts; NULL if it raises none */
    const char *tenant;  /* NULL if it serves all */
    bool is_minor;       /* there may be thousands of them */
};

/* This starts the name of a destination that is forgotten when it has no more work. */
#define TEMPORARY_DESTINATION "temporary:"

#endif
