/* Preloaded into a node, this sets its date SKEW_SECONDS away from the machine's. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SKEW_SECONDS
#define SKEW_SECONDS 3600
#endif

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_REALTIME)
        now->tv_sec += SKEW_SECONDS;
    return result;
}
