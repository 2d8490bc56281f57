/* verdict.h - what came of an attempt, and how HTTP's outcomes map to that. Any thread. */
#ifndef OUTBOUND_VERDICT_H
#define OUTBOUND_VERDICT_H

#include "base/error_class.h"
#include "outbound/outbound.h"

struct verdict {
    enum error_class class; /* CLASS_NONE: it succeeded */
    const char *error;
    int64_t retry_after_ms; /* 0 if the peer did not say */

    /* For work that has several ways out, as a message has providers. */
    bool has_fallback; /* another way has not been tried yet, so a retry need not wait */
    int64_t fallbacks; /* how many attempts did not wait for that reason, and so used no backoff */
    bool is_blameless; /* the fault is the way's own: it costs no attempt, and is never final */
};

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

/* Whether `code` is among `codes`, which are written as in a code_class. */
bool verdict_code_is_in(const char *codes, const char *code);

/* The class of the first row that has the code. */
enum error_class verdict_class_of_code(const struct code_class *table, const char *code,
                                       enum error_class fallback);

#endif
