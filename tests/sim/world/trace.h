/* trace.h - tells what happens in a run, and ends the run when a promise is broken. */
#ifndef SIM_WORLD_TRACE_H
#define SIM_WORLD_TRACE_H

#include "base/buf.h"

/* `name` is what a violation calls the run. */
void trace_start(const char *name, bool prints);

/* Its arguments must draw no random number, or tracing would change the run. */
void trace(const char *format, ...) PRINTF_LIKE(1);

_Noreturn void violation(const char *format, ...) PRINTF_LIKE(1);

#define EXPECT(condition, ...) ((condition) ? (void)0 : violation(__VA_ARGS__))

/* What is in this arena lasts for the whole run. */
struct arena *run_arena(void);

#define NEW(tag) ((struct tag *)arena_zalloc(run_arena(), sizeof(struct tag)))
#define TEXT(...) arena_printf(run_arena(), __VA_ARGS__)

#endif
