#include <glib.h>
#include <math.h>
#include <time.h>

#include "base/sheet/format_tokens.h"

#define DAYS_TO_1970 25569
#define SECONDS_PER_DAY 86400
#define SECONDS_PER_HOUR 3600
#define SECONDS_PER_MINUTE 60
#define HOURS_PER_HALF_DAY 12
#define LONGEST_NAME 32

struct date {
    const struct format_section *section;
    int64_t seconds; /* from the start of the count */
    struct tm parts;
};

static char letter_of(const struct format_token *token)
{
    bool has_letter = token->kind == TOKEN_DATE || token->kind == TOKEN_ELAPSED;

    return has_letter ? g_ascii_tolower(*token->text.data) : '\0';
}

/* Returns the letter of the closest token in one direction that has a letter. */
static char neighbour_of(const struct list *tokens, size_t index, int step)
{
    for (index += (size_t)step; index < tokens->count; index += (size_t)step) {
        if (letter_of(tokens->items[index]) != '\0')
            return letter_of(tokens->items[index]);
    }
    return '\0';
}

static void add_number(struct buf *out, int64_t value, size_t letters)
{
    buf_printf(out, "%0*" PRId64, (int)min_size(letters, 2), value);
}

/* With three or more letters, it is the month's or the weekday's name. */
static void add_month_or_day(struct buf *out, const struct date *date, bool is_month,
                             size_t letters)
{
    char name[LONGEST_NAME] = "";

    if (letters < 3)
        add_number(out, is_month ? date->parts.tm_mon + 1 : date->parts.tm_mday, letters);
    else if (is_month)
        strftime(name, sizeof name, letters == 3 ? "%b" : "%B", &date->parts);
    else
        strftime(name, sizeof name, letters == 3 ? "%a" : "%A", &date->parts);
    buf_add_text(out, name);
}

static void add_part(struct buf *out, const struct date *date, size_t index)
{
    static const char *const weekdays[] = { "日", "一", "二", "三", "四", "五", "六" };
    const struct list *tokens = &date->section->tokens;
    const struct format_token *token = tokens->items[index];
    const struct tm *parts = &date->parts;
    size_t letters = token->text.size;
    char letter = letter_of(token);
    int year = parts->tm_year + 1900;
    int hour = date->section->count_of[TOKEN_HALF_DAY] == 0
                   ? parts->tm_hour
                   : (parts->tm_hour + HOURS_PER_HALF_DAY - 1) % HOURS_PER_HALF_DAY + 1;

    if (letter == 'y')
        add_number(out, letters > 2 ? year : year % 100, 2);
    else if (letter == 'h')
        add_number(out, hour, letters);
    else if (letter == 's')
        add_number(out, parts->tm_sec, letters);
    else if (letter == 'a')
        buf_printf(out, "%s%s", letters > 3 ? "星期" : "", weekdays[parts->tm_wday]);
    else if (letter == 'm' &&
             (neighbour_of(tokens, index, -1) == 'h' || neighbour_of(tokens, index, 1) == 's'))
        add_number(out, parts->tm_min, letters);
    else
        add_month_or_day(out, date, letter == 'm', letters);
}

static void add_elapsed(struct buf *out, const struct date *date, const struct format_token *token)
{
    int64_t unit = 1;

    if (letter_of(token) != 's')
        unit = letter_of(token) == 'h' ? SECONDS_PER_HOUR : SECONDS_PER_MINUTE;
    add_number(out, date->seconds / unit, token->text.size);
}

/* The token has both spellings, with a slash in its middle. */
static void add_half_day(struct buf *out, const struct date *date, struct slice both)
{
    size_t size = both.size / 2;
    bool is_morning = date->parts.tm_hour < HOURS_PER_HALF_DAY;

    buf_add(out, (struct slice){ both.data + (is_morning ? 0 : size + 1), size });
}

void date_format(struct buf *out, const struct format_section *section, double days)
{
    struct date date = { .section = section, .seconds = llround(days * SECONDS_PER_DAY) };
    time_t since_1970 = date.seconds - (int64_t)DAYS_TO_1970 * SECONDS_PER_DAY;

    gmtime_r(&since_1970, &date.parts);
    for (size_t i = 0; i < section->tokens.count; i++) {
        const struct format_token *token = section->tokens.items[i];

        if (token->kind == TOKEN_DATE)
            add_part(out, &date, i);
        else if (token->kind == TOKEN_ELAPSED)
            add_elapsed(out, &date, token);
        else if (token->kind == TOKEN_HALF_DAY)
            add_half_day(out, &date, token->text);
        else
            buf_add(out, token->text);
    }
}
