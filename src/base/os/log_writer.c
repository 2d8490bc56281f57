#include "base/os/log_writer.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os/log.h"
#include "base/os/thread.h"

#define MOST_KEPT (256 * KIB)
#define FINISH_PATIENCE_MS 200
#define FINISH_POLL_MS 5

static struct {
    pthread_mutex_t lock;
    GString *kept;
    bool has_thread;
    int64_t dropped_count;
    int64_t untold_count; /* of those, the ones that the log has not owned up to */
} writer = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool await_room(int timeout_ms)
{
    return poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, timeout_ms) > 0;
}

/* With the lock. A pipe that has room takes PIPE_BUF bytes without waiting. O_NONBLOCK would be
 * simpler, but would also be set for every process that shares the pipe or the terminal. */
static void write_what_fits(void)
{
    GString *kept = writer.kept;

    while (kept->len > 0 && await_room(0)) {
        ssize_t written = write(STDERR_FILENO, kept->str, min_size(kept->len, PIPE_BUF));

        if (written >= 0)
            g_string_erase(kept, 0, written);
        else if (errno != EINTR && errno != EAGAIN)
            g_string_truncate(kept, 0); /* nobody will ever read it */
    }
}

static void *catch_up(void *unused)
{
    bool is_behind = true;
    int64_t untold_count = 0;

    (void)unused;
    while (is_behind) {
        await_room(-1);
        pthread_mutex_lock(&writer.lock);
        write_what_fits();
        is_behind = writer.kept->len > 0;
        writer.has_thread = is_behind;
        if (!is_behind) {
            untold_count = writer.untold_count;
            writer.untold_count = 0;
        }
        pthread_mutex_unlock(&writer.lock);
    }
    if (untold_count > 0)
        log_line(LOG_WARN, "lines were dropped, as the log was not being read count=%" PRId64,
                 untold_count);
    return NULL;
}

void log_writer_put(struct slice line)
{
    pthread_mutex_lock(&writer.lock);
    if (writer.kept == NULL)
        writer.kept = g_string_new(NULL);

    if (writer.kept->len < MOST_KEPT) {
        g_string_append_len(writer.kept, line.data, (gssize)line.size);
    } else {
        writer.dropped_count++;
        writer.untold_count++;
    }

    /* Nearly always the line is out before the call returns, so a crash cannot lose it. */
    if (!writer.has_thread)
        write_what_fits();
    if (!writer.has_thread && writer.kept->len > 0) {
        writer.has_thread = true;
        pthread_detach(thread_start("bida-log", catch_up, NULL));
    }
    pthread_mutex_unlock(&writer.lock);
}

int64_t log_dropped_count(void)
{
    pthread_mutex_lock(&writer.lock);
    int64_t count = writer.dropped_count;
    pthread_mutex_unlock(&writer.lock);
    return count;
}

static bool has_thread(void)
{
    pthread_mutex_lock(&writer.lock);
    bool is_running = writer.has_thread;
    pthread_mutex_unlock(&writer.lock);
    return is_running;
}

void log_finish(void)
{
    for (int waited_ms = 0; waited_ms < FINISH_PATIENCE_MS && has_thread();
         waited_ms += FINISH_POLL_MS)
        clock_sleep_ms(FINISH_POLL_MS);
}
