#include "world/trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "world/scheduler.h"

static const char *run_name;
static bool is_printing;

void trace_start(const char *name, bool prints)
{
    run_name = name;
    is_printing = prints;
}

static void print_line(const char *format, va_list args)
{
    int64_t ms = sim_now_ms();

    printf("%3" PRId64 ":%02" PRId64 ":%02" PRId64 ".%03" PRId64 " %-16s ", ms / HOUR_MS,
           ms % HOUR_MS / MINUTE_MS, ms % MINUTE_MS / SECOND_MS, ms % SECOND_MS, fiber_name());
    vprintf(format, args);
    putchar('\n');
}

void trace(const char *format, ...)
{
    va_list args;

    if (!is_printing)
        return;
    va_start(args, format);
    print_line(format, args);
    va_end(args);
}

void violation(const char *format, ...)
{
    va_list args;

    printf("VIOLATION in %s: ", run_name);
    va_start(args, format);
    print_line(format, args);
    va_end(args);
    exit(EXIT_FAILURE);
}

struct arena *run_arena(void)
{
    static struct arena *arena;

    if (arena == NULL)
        arena = arena_new();
    return arena;
}
