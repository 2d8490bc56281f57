/* overload.h - which work to refuse when there is too much. Any thread.
 *
 * The sign of overload is how long work has been waiting, and not how much of it there is: a
 * thousand claims are one commit, and ten large lists may be a second. */
#ifndef CORE_ENGINE_OVERLOAD_H
#define CORE_ENGINE_OVERLOAD_H

#include <stdatomic.h>

#include "core/engine/op.h"

struct overload_settings {
    int64_t delay_ms; /* the wait at which bulk work is refused */
    double load;      /* the load average that does the same; 0 for none */
};

/* Overload is measured by how long work has waited, and not by how much of it there is: a thousand
 * claims take one commit, but ten large lists may take a second. */
struct overload {
    struct overload_settings settings;
    atomic_int_fast64_t load_read_at_ms;
    _Atomic double load;
    atomic_int_fast64_t logged_at_ms;
    atomic_int_fast64_t shed[URGENCY_COUNT];
};

/* Refuses work of this urgency if the engine is overloaded. `waited_ms` is the longest wait of the
 * work that would run before it. Any thread may call it. */
MUST_USE enum rc overload_check(struct overload *overload, enum urgency urgency, int64_t waited_ms,
                                struct err *err);

#endif
