/* The operating system as the server sees it. The linker sends the server's calls of each function
 * NAME to __wrap_NAME, so the server's own code has no trace of the simulator. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "base/os/log.h"
#include "base/text/text.h"
#include "world/machine.h"
#include "world/random.h"
#include "world/scheduler.h"
#include "world/trace.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define TIMER_SLACK_US 50

static int64_t microseconds_of(const struct timespec *time)
{
    return time->tv_sec * US_PER_SECOND + time->tv_nsec / NS_PER_US;
}

static int64_t deadline_of(const struct timespec *steady_time)
{
    return sim_now_us() + microseconds_of(steady_time) - machine_uptime_us();
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int64_t us = clock == CLOCK_REALTIME ? machine_date_us() : machine_uptime_us();

    *now = (struct timespec){ us / US_PER_SECOND, us % US_PER_SECOND * NS_PER_US };
    return 0;
}

int64_t __wrap_clock_boot_id(void)
{
    return machine.boot_count;
}

int __wrap_nanosleep(const struct timespec *length, struct timespec *rest)
{
    (void)rest;
    sim_sleep_us(microseconds_of(length) + TIMER_SLACK_US);
    return 0;
}

int __wrap_RAND_bytes(unsigned char *bytes, int size)
{
    random_fill(bytes, (size_t)size);
    return 1;
}

struct thread {
    void *(*run)(void *context);
    void *context;
};

static void run_thread(void *context)
{
    const struct thread *thread = context;

    thread->run(thread->context);
}

pthread_t __wrap_thread_start(const char *name, void *(*run)(void *context), void *context)
{
    struct thread *thread = NEW(thread);

    *thread = (struct thread){ run, context };
    return (pthread_t)fiber_start(FIBER_OF_SERVER, name, run_thread, thread);
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    (void)result;
    fiber_join((struct fiber *)thread); // NOLINT(performance-no-int-to-ptr): pthread_t is a number
    return 0;
}

/* A mutex starts as zeros, and its first byte here says whether it is locked. */
static void lock(pthread_mutex_t *mutex)
{
    while (*(bool *)mutex)
        fiber_wait(mutex, NEVER_US);
    *(bool *)mutex = true;
}

/* Just before a lock is where another thread's turn matters most. */
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (fiber_is_of_server() && random_percent(machine.preemption_percent))
        fiber_yield();
    lock(mutex);
    return 0;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    *(bool *)mutex = false;
    fiber_wake_one(mutex);
    return 0;
}

int __wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *until)
{
    __wrap_pthread_mutex_unlock(mutex);

    bool was_woken = fiber_wait(condition, deadline_of(until));

    lock(mutex);
    return was_woken ? 0 : ETIMEDOUT;
}

int __wrap_pthread_cond_signal(pthread_cond_t *condition)
{
    fiber_wake_one(condition);
    return 0;
}

int __wrap_pthread_cond_broadcast(pthread_cond_t *condition)
{
    fiber_wake_all(condition);
    return 0;
}

int __real_sem_post(sem_t *semaphore);

int __wrap_sem_post(sem_t *semaphore)
{
    fiber_wake_one(semaphore);
    return __real_sem_post(semaphore);
}

static int wait_for_semaphore(sem_t *semaphore, int64_t until_us)
{
    while (sem_trywait(semaphore) != 0) {
        if (!fiber_wait(semaphore, until_us))
            return -1;
    }
    return 0;
}

int __wrap_sem_wait(sem_t *semaphore)
{
    return wait_for_semaphore(semaphore, NEVER_US);
}

int __wrap_sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    (void)clock;
    return wait_for_semaphore(semaphore, deadline_of(until));
}

/* The store's path is /dev/null, which other runs have open too. */
int __wrap_flock(int fd, int operation)
{
    (void)operation;
    machine.store_fd = fd;
    return 0;
}

int __real_close(int fd);

int __wrap_close(int fd)
{
    if (fd == machine.store_fd)
        machine.store_fd = -1;
    return __real_close(fd);
}

void __wrap__exit(int status)
{
    machine_crash(CRASH_KILL, TEXT("the server exits with %d", status));
}

void __wrap_log_line(enum log_level level, const char *format, ...)
{
    struct buf line = buf_in(arena_new());
    va_list args;

    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);

    if (log_wants(level))
        trace("logs %s: %s", log_level_names[level], buf_text(&line));
    EXPECT(!text_starts_with(buf_text(&line), "an operation failed"), "%s", buf_text(&line));
    arena_free(line.arena);
}
