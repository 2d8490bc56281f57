#include "base/os/log.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/os/log_json.h"
#include "base/os/thread.h"
#include "base/text/mask.h"
#include "base/text/text.h"

#define MAX_QUOTE_SIZE 400
#define MAX_PENDING_SIZE (256 * KIB)
#define FINISH_TIMEOUT_MS 200
#define FINISH_POLL_MS 5

const char *const log_level_names[LOG_LEVEL_COUNT] = {
    [LOG_DEBUG] = "debug",
    [LOG_INFO] = "info",
    [LOG_WARN] = "warn",
    [LOG_ERROR] = "error",
};

const char *const log_format_names[LOG_FORMAT_COUNT] = {
    [LOG_AS_TEXT] = "text",
    [LOG_AS_JSON] = "json",
};

static enum log_level lowest_level = LOG_INFO;
static enum log_format line_format = LOG_AS_TEXT;

static struct {
    pthread_mutex_t lock;
    GString *pending;
    atomic_bool has_thread;
    atomic_int_fast64_t dropped_count;
    atomic_int_fast64_t unreported_count; /* the dropped lines not yet reported in the log */
} writer = { .lock = PTHREAD_MUTEX_INITIALIZER };

void log_set_level(enum log_level level)
{
    lowest_level = level;
}

void log_set_format(enum log_format format)
{
    line_format = format;
}

bool log_wants(enum log_level level)
{
    return level >= lowest_level;
}

static bool await_writable(int timeout_ms)
{
    return poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, timeout_ms) > 0;
}

/* The caller holds the lock. A pipe that has room takes PIPE_BUF bytes without waiting. O_NONBLOCK
 * would be simpler, but it would also affect each process that shares the pipe or the terminal. */
static void write_what_fits(void)
{
    GString *pending = writer.pending;

    while (pending->len > 0 && await_writable(0)) {
        ssize_t written = write(STDERR_FILENO, pending->str, min_size(pending->len, PIPE_BUF));

        if (written >= 0)
            g_string_erase(pending, 0, written);
        else if (errno != EINTR && errno != EAGAIN)
            g_string_truncate(pending, 0); /* nobody will ever read it */
    }
}

static void *drain(void *unused)
{
    (void)unused;
    for (bool is_behind = true; is_behind;) {
        await_writable(-1);
        pthread_mutex_lock(&writer.lock);
        write_what_fits();
        is_behind = writer.pending->len > 0;
        writer.has_thread = is_behind;
        pthread_mutex_unlock(&writer.lock);
    }

    int64_t unreported_count = atomic_exchange(&writer.unreported_count, 0);

    if (unreported_count > 0)
        log_line(LOG_WARN, "lines were dropped, as the log was not being read count=%" PRId64,
                 unreported_count);
    return NULL;
}

static void put_line(struct slice line)
{
    pthread_mutex_lock(&writer.lock);
    if (writer.pending == NULL)
        writer.pending = g_string_new(NULL);

    if (writer.pending->len < MAX_PENDING_SIZE) {
        g_string_append_len(writer.pending, line.data, (gssize)line.size);
    } else {
        writer.dropped_count++;
        writer.unreported_count++;
    }

    /* The line is nearly always written before the call returns, so a crash cannot lose it. */
    if (!writer.has_thread)
        write_what_fits();
    if (!writer.has_thread && writer.pending->len > 0) {
        writer.has_thread = true;
        pthread_detach(thread_start("bida-log", drain, NULL));
    }
    pthread_mutex_unlock(&writer.lock);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (!log_wants(level))
        return;

    struct buf line = buf_in(arena_new());
    struct buf text = buf_in(line.arena);
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);

    if (line_format == LOG_AS_JSON) {
        log_json_put(&line, clock_wall_ms(), log_level_names[level], buf_text(&text));
    } else {
        time_format(&line, clock_wall_ms());
        buf_printf(&line, " %-5s %s", log_level_names[level], buf_text(&text));
    }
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
    for (int waited_ms = 0; waited_ms < FINISH_TIMEOUT_MS && writer.has_thread;
         waited_ms += FINISH_POLL_MS)
        clock_sleep_ms(FINISH_POLL_MS);
}

const char *log_quote(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);
    const char *masked = mask_phones(arena, text_or(text, ""));

    json_put_text(&out, NULL, text_excerpt(arena, slice_of(masked), MAX_QUOTE_SIZE));
    return buf_text(&out);
}
