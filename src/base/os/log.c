#include "base/os/log.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "base/os/log_writer.h"
#include "base/text/mask.h"
#include "base/text/text.h"

#define LONGEST_QUOTE 400

const char *const log_level_names[LOG_LEVEL_COUNT] = {
    [LOG_DEBUG] = "debug",
    [LOG_INFO] = "info",
    [LOG_WARN] = "warn",
    [LOG_ERROR] = "error",
};

static enum log_level lowest_level = LOG_INFO;

void log_set_level(enum log_level level)
{
    lowest_level = level;
}

bool log_wants(enum log_level level)
{
    return level >= lowest_level;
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

    log_writer_put(buf_slice(&line));
    arena_free(line.arena);
}

const char *log_quote(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);
    const char *masked = mask_phones(arena, text == NULL ? "" : text);

    json_put_text(&out, NULL, text_excerpt(arena, slice_of(masked), LONGEST_QUOTE));
    return buf_text(&out);
}
