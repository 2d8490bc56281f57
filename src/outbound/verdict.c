#include "outbound/verdict.h"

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
