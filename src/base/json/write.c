#include "base/json/write.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/text/text.h"

static void start_value(struct buf *out, const char *name)
{
    char last = out->size == 0 ? '[' : out->data[out->size - 1];
    size_t name_size = name == NULL ? 0 : strlen(name);

    /* This runs for every member of every reply, so it makes room only once. */
    char *at = buf_reserve(out, name_size + sizeof ",\"\":");

    if (last != '[' && last != '{' && last != ':')
        *at++ = ',';
    if (name != NULL) {
        *at++ = '"';
        at = mempcpy(at, name, name_size);
        *at++ = '"';
        *at++ = ':';
    }
    out->size = (size_t)(at - out->data);
}

void json_begin_object(struct buf *out, const char *name)
{
    start_value(out, name);
    buf_add_char(out, '{');
}

void json_end_object(struct buf *out)
{
    buf_add_char(out, '}');
}

void json_begin_array(struct buf *out, const char *name)
{
    start_value(out, name);
    buf_add_char(out, '[');
}

void json_end_array(struct buf *out)
{
    buf_add_char(out, ']');
}

void json_put_name(struct buf *out, struct slice name)
{
    json_put_string(out, NULL, name);
    buf_add_char(out, ':');
}

void json_put_raw(struct buf *out, const char *name, struct slice json)
{
    start_value(out, name);
    buf_add(out, json.data == NULL ? slice_of("null") : json);
}

static void add_escape(struct buf *out, unsigned char c)
{
    if (c == '"' || c == '\\')
        buf_printf(out, "\\%c", c);
    else if (c == '\n')
        buf_add_text(out, "\\n");
    else
        buf_printf(out, "\\u%04x", c < 0x80 ? c : 0xfffd);
}

/* Returns how many bytes at the start of `text` need no escape. */
static size_t plain_length(struct slice text)
{
    size_t size = 0;

    while (size < text.size) {
        unsigned char c = (unsigned char)text.data[size];
        struct slice rest = { text.data + size, text.size - size };
        size_t length = c < 0x80 ? 1 : utf8_length(rest);

        if (length == 0 || c < ' ' || c == '"' || c == '\\' || c == 0x7f)
            break;
        size += length;
    }
    return size;
}

void json_put_string(struct buf *out, const char *name, struct slice text)
{
    if (text.data == NULL) {
        json_put_raw(out, name, NO_SLICE);
        return;
    }

    const char *at = text.data;
    const char *end = text.data + text.size;

    start_value(out, name);
    buf_add_char(out, '"');
    while (at < end) {
        size_t plain = plain_length(slice_between(at, end));

        buf_add(out, (struct slice){ at, plain });
        at += plain;
        if (at < end)
            add_escape(out, (unsigned char)*at++);
    }
    buf_add_char(out, '"');
}

void json_put_text(struct buf *out, const char *name, const char *text)
{
    json_put_string(out, name, slice_of(text));
}

void json_put_bool(struct buf *out, const char *name, bool value)
{
    json_put_raw(out, name, slice_of(value ? "true" : "false"));
}

void json_put_int(struct buf *out, const char *name, int64_t value)
{
    start_value(out, name);
    buf_add_int(out, value);
}

void json_put_real(struct buf *out, const char *name, double value)
{
    start_value(out, name);
    buf_printf(out, "%.15g", value);
}

static void put_quoted(struct buf *out, const char *name, int64_t value,
                       void (*format)(struct buf *out, int64_t value))
{
    if (value == 0) {
        json_put_raw(out, name, NO_SLICE);
        return;
    }
    start_value(out, name);
    buf_add_char(out, '"');
    format(out, value);
    buf_add_char(out, '"');
}

void json_put_id(struct buf *out, const char *name, int64_t id)
{
    put_quoted(out, name, id, buf_add_int);
}

void json_put_time(struct buf *out, const char *name, int64_t at_ms)
{
    json_put_date(out, name, calendar_date_of(at_ms));
}

void json_put_date(struct buf *out, const char *name, int64_t date_ms)
{
    put_quoted(out, name, date_ms, time_format);
}
