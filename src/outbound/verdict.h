/* verdict.h - what came of an attempt, and how HTTP's outcomes map to that. Any thread. */
#ifndef OUTBOUND_VERDICT_H
#define OUTBOUND_VERDICT_H

#include "base/error_class.h"
#include "outbound/outbound.h"

struct verdict {
    enum error_class class; /* CLASS_NONE: it succeeded */
    const char *error;
    int64_t retry_after_ms; /* 0 if the peer did not say */
};

static inline bool status_is_success(int status)
{
    return status >= 200 && status <= 299;
}

/* Judges by the status or its absence; only a 2xx succeeds. The error quotes nothing of the body,
 * and lives in the transfer's arena. */
struct verdict verdict_from_status(const struct transfer *transfer);

#endif
