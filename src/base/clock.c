#include "base/clock.h"

#include <ctype.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/hash.h"

#define MAX_TIME_MS INT64_C(253402300799999) /* the end of the year 9999 */
#define MAX_DURATION_MS (100 * YEAR_MS)

struct unit {
    int64_t ms;
    const char *symbol;
    const char *words[2]; /* each may take a plural s */
};

static const struct unit units[] = {
    { DAY_MS, "d", { "day" } },
    { HOUR_MS, "h", { "hour", "hr" } },
    { MINUTE_MS, "m", { "minute", "min" } },
    { SECOND_MS, "s", { "second", "sec" } },
    { 1, "ms", { "millisecond" } },
};

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS * US_PER_MS + now.tv_nsec / NS_PER_US;
}

int64_t clock_wall_ms(void)
{
    return read_clock_us(CLOCK_REALTIME) / US_PER_MS;
}

int64_t clock_steady_ms(void)
{
    return clock_steady_us() / US_PER_MS;
}

int64_t clock_steady_us(void)
{
    return read_clock_us(CLOCK_MONOTONIC);
}

int64_t clock_since_boot_ms(void)
{
    return read_clock_us(CLOCK_BOOTTIME) / US_PER_MS;
}

int64_t clock_boot_id(void)
{
    g_autofree char *uuid = NULL;

    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &uuid, NULL, NULL))
        return 0;
    return (int64_t)(hash_bytes(0, slice_of(uuid)) >> 1);
}

void clock_sleep_ms(int64_t ms)
{
    nanosleep(&(struct timespec){ ms / SECOND_MS, ms % SECOND_MS * US_PER_MS * NS_PER_US }, NULL);
}

void time_format(struct buf *out, int64_t at_ms)
{
    /* Times that are written together are often in the same second, and strftime is slow. */
    static _Thread_local time_t last_second = -1;
    static _Thread_local char last_text[sizeof "2026-01-02T03:04:05."];
    time_t second = at_ms / SECOND_MS;
    int ms = (int)(at_ms % SECOND_MS);

    if (second != last_second) {
        struct tm parts;

        strftime(last_text, sizeof last_text, "%Y-%m-%dT%H:%M:%S.", gmtime_r(&second, &parts));
        last_second = second;
    }
    buf_add_text(out, last_text);
    buf_add_char(out, (char)('0' + ms / 100));
    buf_add_char(out, (char)('0' + ms / 10 % 10));
    buf_add_char(out, (char)('0' + ms % 10));
    buf_add_char(out, 'Z');
}

/* Reads an unsigned decimal number, and returns its end or NULL. strtod alone would also take
 * signs, hexadecimal and "inf". */
static const char *read_decimal(const char *text, double *value)
{
    char *end;

    *value = strtod(text, &end);
    if (end == text || *text == '+' || *text == '-')
        return NULL;
    return (size_t)(end - text) <= strspn(text, "0123456789.eE+-") ? end : NULL;
}

static bool read_rfc3339(const char *text, int64_t *at_ms)
{
    struct tm parts = { 0 };
    double fraction = 0;
    const char *rest = strptime(text, "%Y-%m-%d", &parts);

    if (rest == NULL || *rest == '\0' || strchr("Tt ", *rest) == NULL)
        return false;
    rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest != NULL && *rest == ':')
        rest = strptime(rest, ":%S", &parts);
    if (rest != NULL && *rest == '.')
        rest = read_decimal(rest, &fraction);
    if (rest == NULL || fraction >= 1)
        return false;
    rest = strptime(strcmp(rest, "z") == 0 ? "Z" : rest, "%z", &parts);
    if (rest == NULL || *rest != '\0')
        return false;

    int day = parts.tm_mday;
    long offset = parts.tm_gmtoff;

    *at_ms = (timegm(&parts) - offset) * SECOND_MS + llround(fraction * SECOND_MS);
    return parts.tm_mday == day; /* timegm turns 30 February into March */
}

bool time_parse(const char *text, int64_t *at_ms)
{
    double seconds;
    const char *end = read_decimal(text, &seconds);

    if (end != NULL && *end == '\0')
        *at_ms = llround(fmin(seconds, (double)MAX_TIME_MS) * SECOND_MS);
    else if (!read_rfc3339(text, at_ms))
        return false;
    return *at_ms >= 0 && *at_ms <= MAX_TIME_MS;
}

void duration_format(struct buf *out, int64_t ms)
{
    size_t first = 0;

    while (first < COUNT_OF(units) && ms < units[first].ms)
        first++;
    if (first == COUNT_OF(units))
        buf_add_text(out, "0s");

    for (size_t i = first; i < min_size(first + 2, COUNT_OF(units)); i++) {
        if (ms >= units[i].ms)
            buf_printf(out, "%" PRId64 "%s", ms / units[i].ms, units[i].symbol);
        ms %= units[i].ms;
    }
}

static bool is_word(struct slice name, const char *word)
{
    return word != NULL && strlen(word) == name.size &&
           strncasecmp(name.data, word, name.size) == 0;
}

/* Returns the unit's length in milliseconds, or 0 if there is no such unit. */
static int64_t find_unit(struct slice name)
{
    struct slice singular = name;

    if (slice_is(name, "M"))
        return 0; /* it could mean months or minutes */
    if (name.size > 0 && tolower((unsigned char)name.data[name.size - 1]) == 's')
        singular.size--;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const struct unit *unit = &units[i];

        if (is_word(name, unit->symbol) || is_word(singular, unit->words[0]) ||
            is_word(singular, unit->words[1]))
            return unit->ms;
    }
    return 0;
}

bool duration_parse(const char *text, int64_t *ms)
{
    double total = 0;
    const char *rest = text;

    do {
        bool is_first = rest == text;
        double amount;

        rest = read_decimal(rest, &amount);
        if (rest == NULL)
            return false;
        rest += strspn(rest, " ");

        const char *name = rest;

        while (isalpha((unsigned char)*rest))
            rest++;

        bool is_bare = is_first && *name == '\0';
        int64_t unit_ms = is_bare ? SECOND_MS : find_unit(slice_between(name, rest));

        if (unit_ms == 0)
            return false;
        total += amount * (double)unit_ms;
        rest += strspn(rest, " ");
    } while (*rest != '\0');

    if (total > (double)MAX_DURATION_MS)
        return false;
    *ms = llround(total);
    return true;
}

const char *duration_text(struct arena *arena, int64_t ms)
{
    struct buf text = buf_in(arena);

    duration_format(&text, ms);
    return buf_text(&text);
}

const char *time_text(struct arena *arena, int64_t at_ms)
{
    struct buf text = buf_in(arena);

    time_format(&text, at_ms);
    return buf_text(&text);
}
