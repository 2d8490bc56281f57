/* Preloaded into a database server: its date is off by as many hours as the one byte in the file
 * $DATE_OFFSET says. PostgreSQL reads the date in a signal handler, so nothing here takes a lock,
 * as libfaketime does. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define HOUR_S 3600L
#define NS_PER_US 1000
#define LONGEST_UPTIME_S 1000000000

static const volatile int8_t *offset_hours;

__attribute__((constructor)) static void map_offset(void)
{
    const char *path = getenv("DATE_OFFSET");
    int fd = path == NULL ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    offset_hours = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
}

/* Another library's constructor may ask first. */
static time_t offset_s(void)
{
    return offset_hours == NULL ? 0 : *offset_hours * HOUR_S;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, struct timespec *now)
{
    long result = syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
        now->tv_sec += offset_s();
    return (int)result;
}

int gettimeofday(struct timeval *now, void *zone)
{
    struct timespec exact;

    (void)zone;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){ exact.tv_sec, exact.tv_nsec / NS_PER_US };
    return 0;
}

time_t time(time_t *copy)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (copy != NULL)
        *copy = now.tv_sec;
    return now.tv_sec;
}

/* The kernel needs the deadline by the true date. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline)
{
    bool is_date = deadline->tv_sec > LONGEST_UPTIME_S;
    struct timespec true_deadline = *deadline;

    if (is_date)
        true_deadline.tv_sec -= offset_s();
    return pthread_cond_clockwait(condition, mutex, is_date ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                                  &true_deadline);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
