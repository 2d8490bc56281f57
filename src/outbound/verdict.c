#include "outbound/verdict.h"

#include <fnmatch.h>

#define LONGEST_CODE 100

static enum error_class class_of_status(int status)
{
    switch (status) {
    case 401:
    case 403:
        return CLASS_AUTH;
    case 402:
        return CLASS_BALANCE;
    case 400:
    case 410:
    case 413:
    case 422:
        return CLASS_PERMANENT;
    case 429:
        return CLASS_RATE_LIMITED;
    case 504:
        return CLASS_UNKNOWN; /* a proxy gave up, and what is behind it may still be working */
    default:
        return CLASS_TRANSIENT; /* 404 too, as during a deploy */
    }
}

struct verdict verdict_from_status(const struct transfer *transfer)
{
    if (status_is_success(transfer->status))
        return (struct verdict){ .class = CLASS_NONE };

    if (transfer->was_barred) {
        return (struct verdict){
            .class = CLASS_PERMANENT,
            .error = "the destination is a loopback, private or link-local address, and the "
                     "provider's \"allow\" does not list it",
        };
    }
    if (transfer->status == 0) {
        return (struct verdict){
            .class = transfer->may_have_arrived ? CLASS_UNKNOWN : CLASS_TRANSIENT,
            .error = transfer->failure,
        };
    }
    return (struct verdict){
        .class = class_of_status(transfer->status),
        .error = arena_printf(transfer->reply.arena, "HTTP %d", transfer->status),
        .retry_after_ms = transfer->retry_after_ms,
    };
}

bool verdict_code_is_in(const char *codes, const char *code)
{
    while (*codes != '\0') {
        char pattern[LONGEST_CODE + 1] = "";
        size_t size = strcspn(codes, " ");

        REQUIRE(size <= LONGEST_CODE);
        memcpy(pattern, codes, size);
        if (fnmatch(pattern, code, 0) == 0)
            return true;
        codes += size + strspn(codes + size, " ");
    }
    return false;
}

enum error_class verdict_class_of_code(const struct code_class *table, const char *code,
                                       enum error_class fallback)
{
    for (; table->codes != NULL; table++) {
        if (verdict_code_is_in(table->codes, code))
            return table->class;
    }
    return fallback;
}
