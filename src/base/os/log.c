#include "base/os/log.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/os/thread.h"
#include "base/text/mask.h"
#include "base/text/text.h"

#define LONGEST_QUOTE 400
#define MOST_KEPT (256 * KIB)
#define FINISH_PATIENCE_MS 200
#define FINISH_POLL_MS 5

const char *const log_level_names[LOG_LEVEL_COUNT] = {
    [LOG_DEBUG] = "debug",
    [LOG_INFO] = "info",
    [LOG_WARN] = "warn",
    [LOG_ERROR] = "error",
};

static enum log_level lowest_level = LOG_INFO;

static struct {
    pthread_mutex_t lock;
    GString *kept;
    atomic_bool has_thread;
    atomic_int_fast64_t dropped_count;
    atomic_int_fast64_t untold_count; /* of those, the ones that the log has not owned up to */
} writer = { .lock = PTHREAD_MUTEX_INITIALIZER };

void log_set_level(enum log_level level)
{
    lowest_level = level;
}

bool log_wants(enum log_level level)
{
    return level >= lowest_level;
}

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
    (void)unused;
    for (bool is_behind = true; is_behind;) {
        await_room(-1);
        pthread_mutex_lock(&writer.lock);
        write_what_fits();
        is_behind = writer.kept->len > 0;
        writer.has_thread = is_behind;
        pthread_mutex_unlock(&writer.lock);
    }

    int64_t untold_count = atomic_exchange(&writer.untold_count, 0);

    if (untold_count > 0)
        log_line(LOG_WARN, "lines were dropped, as the log was not being read count=%" PRId64,
                 untold_count);
    return NULL;
}

static void put_line(struct slice line)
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

void log_line(enum log_level level, const char *format, ...)
{
    if (!log_wants(level))
        return;

    struct buf line = buf_in(arena_new());
    va_list args;

    time_format(&line, clock_wall_ms());
    buf_printf(&line, " %-5s ", log_level_names[level]);
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    buf_add_char(&line, '\n');

    put_line(buf_slice(&line));
    arena_free(line.arena);
}

int64_t log_dropped_count(void)
{
    return writer.dropped_count;
}

void log_finish(void)
{
    for (int waited_ms = 0; waited_ms < FINISH_PATIENCE_MS && writer.has_thread;
         waited_ms += FINISH_POLL_MS)
        clock_sleep_ms(FINISH_POLL_MS);
}

const char *log_quote(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);
    const char *masked = mask_phones(arena, text_or(text, ""));

    json_put_text(&out, NULL, text_excerpt(arena, slice_of(masked), LONGEST_QUOTE));
    return buf_text(&out);
}
