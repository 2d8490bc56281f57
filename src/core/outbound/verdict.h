/* verdict.h - the outcome of an attempt, and how the results of HTTP map to it. Any thread. */
#ifndef CORE_OUTBOUND_VERDICT_H
#define CORE_OUTBOUND_VERDICT_H

#include "base/text/error_class.h"
#include "core/outbound/outbound.h"

/* This says who caused a failure, as far as one reply tells. jobs/rules/health.h weighs several. */
enum blame {
    BLAME_ITEM,        /* the other side works, and has found fault with this item */
    BLAME_UNCLEAR,     /* a 500 or a time-out: the cause may be the item, or an outage */
    BLAME_ODD_REFUSAL, /* it refused the item, with an error that bida does not know */
    BLAME_DEFERRAL,    /* a 429, or SMTP's 4xx: it put this item off, but may take others */
    BLAME_UNAVAILABLE, /* a 503 */
    BLAME_UNREACHABLE, /* there was no connection */
    BLAME_ACCOUNT,     /* a vendor has shut out or throttled the whole account */
};

struct verdict {
    enum error_class class; /* CLASS_NONE: it succeeded */
    enum blame blame;
    const char *error;
    const char *trace;      /* a worker's stack trace, or NULL */
    int64_t retry_after_ms; /* 0 if the peer did not say */
    bool is_wait_exact;     /* retry_after_ms replaces the backoff, even if it is 0 */
    bool is_error_private;  /* the shop's own code wrote it, so it may contain anything */
    bool is_unwelcome;      /* the recipient has opted out of such items */
    bool is_final;          /* no retry follows, whatever the class */

    /* With either of these, the attempt is not counted and the job is due again at once. */
    bool has_fallback; /* another provider has yet to be tried */
    bool is_outage;    /* the other side is known to be down, so the job will wait for it */
};

/* Tells whether the other side has processed the item, so that the attempt counts. */
static inline bool verdict_was_tried(const struct verdict *verdict)
{
    return verdict->class != CLASS_RATE_LIMITED &&
           (verdict->blame == BLAME_ITEM || verdict->blame == BLAME_UNCLEAR ||
            verdict->blame == BLAME_ODD_REFUSAL);
}

static inline bool status_is_success(int status)
{
    return status >= 200 && status <= 299;
}

/* Classifies a transfer by its status, or the lack of one. Only a 2xx succeeds. The error quotes
 * nothing from the body, and lives in the transfer's arena. */
struct verdict verdict_from_status(const struct transfer *transfer);

/* This is a row of a table that classifies a vendor's error codes. An empty row ends the table. */
struct code_class {
    const char *codes; /* separated by spaces; * stands for any characters */
    enum error_class class;
};

/* Returns the class of the first row that has the code. */
enum error_class verdict_class_of_code(const struct code_class *table, const char *code,
                                       enum error_class fallback);

#endif
