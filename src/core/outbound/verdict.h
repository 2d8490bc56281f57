/* verdict.h - what came of an attempt, and how HTTP's outcomes map to that. Any thread. */
#ifndef OUTBOUND_VERDICT_H
#define OUTBOUND_VERDICT_H

#include "base/text/error_class.h"
#include "core/outbound/outbound.h"

/* Whose doing a failure is, as far as one reply can tell. jobs/health.h weighs several. */
enum blame {
    BLAME_ITEM,        /* the other side works, and has found fault with this item */
    BLAME_UNCLEAR,     /* a 500 or a time-out: it may be the item's doing, or an outage */
    BLAME_ODD_REFUSAL, /* it refused the item, in words that bida does not know */
    BLAME_DEFERRAL,    /* a 429, or SMTP's 4xx: it did not take this item up, but may take others */
    BLAME_UNAVAILABLE, /* a 503 */
    BLAME_UNREACHABLE, /* there was no connection */
    BLAME_ACCOUNT,     /* a vendor has shut out or throttled the whole account */
};

struct verdict {
    enum error_class class; /* CLASS_NONE: it succeeded */
    enum blame blame;
    const char *error;
    int64_t retry_after_ms; /* 0 if the peer did not say */
    bool is_error_private;  /* it is in the words of the shop's own code, so it may hold anything */
    bool is_final;          /* no retry follows, whatever the class */

    /* With either of these the attempt is not spent, and the job is due again at once. */
    bool has_fallback; /* another provider has yet to be tried */
    bool is_outage;    /* the other side is known to be down, so the job will wait for it */
};

/* Whether the other side took the item up, and so has had its attempt at it. */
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

/* Judges by the status or its absence; only a 2xx succeeds. The error quotes nothing of the body,
 * and lives in the transfer's arena. */
struct verdict verdict_from_status(const struct transfer *transfer);

/* A row of a table that sorts someone's error codes. The table ends with an empty row. */
struct code_class {
    const char *codes; /* separated by spaces; * stands for any characters */
    enum error_class class;
};

/* The class of the first row that has the code. */
enum error_class verdict_class_of_code(const struct code_class *table, const char *code,
                                       enum error_class fallback);

#endif
