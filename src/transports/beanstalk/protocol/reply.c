#include "transports/beanstalk/protocol/reply.h"

#include "base/clock.h"

#define LONGEST_HEAD 64

static void add_number(struct buf *out, int64_t number)
{
    buf_add_char(out, ' ');
    buf_add_int(out, number);
}

static void add_chunk(struct buf *out, struct slice bytes)
{
    add_number(out, (int64_t)bytes.size);
    buf_add_text(out, "\r\n");
    buf_add(out, bytes);
    buf_add_text(out, "\r\n");
}

void reply_line(struct buf *out, const char *line)
{
    buf_add_text(out, line);
    buf_add_text(out, "\r\n");
}

void reply_number(struct buf *out, const char *word, int64_t number)
{
    buf_add_text(out, word);
    add_number(out, number);
    buf_add_text(out, "\r\n");
}

void reply_job(struct buf *out, const char *word, int64_t id, struct slice body)
{
    buf_reserve(out, LONGEST_HEAD + body.size);
    buf_add_text(out, word);
    add_number(out, id);
    add_chunk(out, body);
}

struct buf yaml_begin(struct arena *arena)
{
    struct buf yaml = buf_in(arena);

    buf_add_text(&yaml, "---\n");
    return yaml;
}

void yaml_put_text(struct buf *yaml, const char *key, const char *value)
{
    buf_printf(yaml, "%s: %s\n", key, value);
}

void yaml_put_int(struct buf *yaml, const char *key, int64_t value)
{
    buf_printf(yaml, "%s: %" PRId64 "\n", key, value);
}

void yaml_put_item(struct buf *yaml, const char *item)
{
    buf_printf(yaml, "- %s\n", item);
}

void reply_yaml(struct buf *out, struct buf *yaml)
{
    buf_add_text(out, "OK");
    add_chunk(out, buf_slice(yaml));
}

int64_t seconds_left(int64_t until_ms, int64_t now_ms)
{
    return max_i64(0, until_ms - now_ms - 1) / SECOND_MS;
}
