#include "core/outbound/verdict.h"

#include "base/text/text.h"

static struct verdict classify_status(int status)
{
    switch (status) {
    case 401: /* A wrong secret is not the item's fault. */
    case 403:
        return (struct verdict){ .class = CLASS_AUTH, .blame = BLAME_UNCLEAR };
    case 402:
        return (struct verdict){ .class = CLASS_BALANCE, .blame = BLAME_ITEM };
    case 400:
    case 410:
    case 413:
    case 422:
        return (struct verdict){ .class = CLASS_PERMANENT, .blame = BLAME_ITEM };
    case 429:
        return (struct verdict){ .class = CLASS_RATE_LIMITED, .blame = BLAME_DEFERRAL };
    case 503:
        return (struct verdict){ .class = CLASS_TRANSIENT, .blame = BLAME_UNAVAILABLE };
    case 504: /* A proxy gave up, and the server behind it may still be working. */
        return (struct verdict){ .class = CLASS_UNKNOWN, .blame = BLAME_UNCLEAR };
    default: /* This includes 404, which can happen during a deploy. */
        return (struct verdict){ .class = CLASS_TRANSIENT, .blame = BLAME_UNCLEAR };
    }
}

struct verdict verdict_from_status(const struct transfer *transfer)
{
    if (status_is_success(transfer->status))
        return (struct verdict){ .class = CLASS_NONE };

    if (transfer->is_address_denied) {
        return (struct verdict){
            .class = CLASS_PERMANENT,
            .error = "the destination is a loopback, private or link-local address, and the "
                     "provider's \"allow\" does not list it",
        };
    }
    if (transfer->status == 0) {
        return (struct verdict){
            .class = transfer->may_have_arrived ? CLASS_UNKNOWN : CLASS_TRANSIENT,
            .blame = transfer->may_have_arrived ? BLAME_UNCLEAR : BLAME_UNREACHABLE,
            .error = transfer->failure,
        };
    }

    struct verdict verdict = classify_status(transfer->status);

    verdict.error = arena_printf(transfer->reply.arena, "HTTP %d", transfer->status);
    verdict.retry_after_ms = transfer->retry_after_ms;
    return verdict;
}

enum error_class verdict_class_of_code(const struct code_class *table, const char *code,
                                       enum error_class fallback)
{
    for (; table->codes != NULL; table++) {
        if (text_matches_any(table->codes, code))
            return table->class;
    }
    return fallback;
}
