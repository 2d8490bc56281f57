#include <glib.h>

#include "base/list.h"
#include "base/text/text.h"
#include "features/schedules/cron.h"

#define NAME_SIZE 3
#define SUNDAY_AS_SEVEN 7

static const char *const month_names[] = { "january",  "february", "march",  "april",     "may",
                                           "june",     "july",     "august", "september", "october",
                                           "november", "december", NULL };
static const char *const weekday_names[] = { "sunday",   "monday", "tuesday",  "wednesday",
                                             "thursday", "friday", "saturday", NULL };

static const struct field_rule {
    const char *noun;
    int min;
    int max;
    const char *const *names; /* from `min` on; may be NULL */
} rules[CRON_FIELD_COUNT] = {
    [CRON_MINUTE] = { "minute", 0, 59, NULL },
    [CRON_HOUR] = { "hour", 0, 23, NULL },
    [CRON_DAY] = { "day of the month", 1, 31, NULL },
    [CRON_MONTH] = { "month", 1, 12, month_names },
    [CRON_WEEKDAY] = { "day of the week", 0, SUNDAY_AS_SEVEN, weekday_names },
};

static const struct {
    const char *name;
    const char *expression;
} macros[] = {
    { "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
    { "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
    { "@annually", "0 0 1 1 *" },
};

/* Returns -1 if the text is no value of the field. */
static int parse_value(const struct field_rule *rule, struct slice text)
{
    int64_t number;

    for (int i = 0; rule->names != NULL && rule->names[i] != NULL; i++) {
        if (slice_is(text, rule->names[i]) ||
            slice_equal(text, (struct slice){ rule->names[i], NAME_SIZE }))
            return rule->min + i;
    }
    return text_to_int(text, &number) && number >= rule->min && number <= rule->max ? (int)number
                                                                                    : -1;
}

static bool is_any(const char *text)
{
    return strcmp(text, "*") == 0 || strcmp(text, "?") == 0;
}

/* Parses "*", "a" or "a-b". With a step, "a" goes on to the field's end. */
static bool parse_range(enum cron_field field, const char *text, bool has_step, int *first,
                        int *last)
{
    const struct field_rule *rule = &rules[field];
    const char *dash = strchr(text, '-');

    *first = rule->min;
    *last = field == CRON_WEEKDAY ? SUNDAY_AS_SEVEN - 1 : rule->max;
    if (is_any(text))
        return true;

    *first = parse_value(rule, dash == NULL ? slice_of(text) : slice_between(text, dash));
    if (dash != NULL)
        *last = parse_value(rule, slice_of(dash + 1));
    else if (!has_step || *first > *last)
        *last = *first;

    if (field == CRON_WEEKDAY && *last == 0 && *first > 0)
        *last = SUNDAY_AS_SEVEN; /* as in fri-sun */
    return *first >= 0 && *last >= 0;
}

static const char *parse_item(struct arena *arena, enum cron_field field, const char *text,
                              uint64_t *values)
{
    const struct field_rule *rule = &rules[field];
    const char *slash = strchr(text, '/');
    const char *range = slash == NULL ? text : arena_text(arena, slice_between(text, slash));
    int64_t step = 1;
    int first;
    int last;

    if (field == CRON_DAY && strcmp(text, "l") == 0) {
        *values |= UINT64_C(1) << CRON_LAST_DAY;
        return NULL;
    }
    if (!parse_range(field, range, slash != NULL, &first, &last))
        return arena_printf(arena, "has \"%s\" as the %s, which must be from %d to %d", text,
                            rule->noun, rule->min, rule->max);
    if (first > last)
        return arena_printf(
            arena, "has \"%s\" as the %s; write the lower end of a range first, or give two ranges",
            text, rule->noun);

    /* Cron takes every 90 minutes as every hour, which is never what was meant. */
    if (slash != NULL &&
        (!text_to_int(slice_of(slash + 1), &step) || step < 1 || step > rule->max + 1 - rule->min))
        return arena_printf(arena,
                            "has \"%s\" as the %s, whose step must be from 1 to %d; for another "
                            "interval, use \"every\"",
                            text, rule->noun, rule->max + 1 - rule->min);

    for (int64_t value = first; value <= last; value += step)
        *values |= UINT64_C(1) << (field == CRON_WEEKDAY ? value % SUNDAY_AS_SEVEN : value);
    return NULL;
}

static const char *parse_field(struct arena *arena, enum cron_field field, const char *text,
                               uint64_t *values)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    const char *fault = NULL;

    for (size_t i = 0; items[i] != NULL && fault == NULL; i++)
        fault = parse_item(arena, field, items[i], values);
    return fault;
}

static bool names_a_day(const struct cron *cron)
{
    uint64_t days = cron->values[CRON_DAY];

    for (GDateMonth month = G_DATE_JANUARY; month <= G_DATE_DECEMBER; month++) {
        int longest = g_date_get_days_in_month(month, 2000); /* a leap year */
        uint64_t possible = ((UINT64_C(2) << longest) - 1) | UINT64_C(1) << CRON_LAST_DAY;

        if ((cron->values[CRON_MONTH] >> month & 1) != 0 && (days & possible) != 0)
            return true;
    }
    return cron->takes_either_day;
}

static const char *refuse_count(struct arena *arena, size_t count)
{
    const char *hint =
        count > CRON_FIELD_COUNT
            ? "; there is no field for seconds or years, so use \"every\" for less than a minute"
            : "";

    return arena_printf(arena,
                        "must have five fields (minute, hour, day of the month, month and day of "
                        "the week), but has %zu%s",
                        count, hint);
}

const char *cron_parse(struct arena *arena, const char *text, struct cron *cron)
{
    g_autofree char *plain = g_utf8_normalize(text_visible(arena, text), -1, G_NORMALIZE_NFKC);
    const char *lower = arena_text(arena, text_trim(slice_of(text_lower(arena, plain))));
    const char *fault = NULL;

    for (size_t i = 0; i < COUNT_OF(macros); i++)
        lower = strcmp(lower, macros[i].name) == 0 ? macros[i].expression : lower;
    if (*lower == '@')
        return "must be five fields, or one of @hourly, @daily, @weekly, @monthly and @yearly";

    g_auto(GStrv) words = g_strsplit_set(lower, " \t", -1);
    struct list fields = list_in(arena);

    for (size_t i = 0; words[i] != NULL; i++) {
        if (*words[i] != '\0')
            list_append(&fields, words[i]);
    }
    if (fields.count != CRON_FIELD_COUNT)
        return refuse_count(arena, fields.count);

    *cron = (struct cron){ .takes_either_day = !is_any(fields.items[CRON_DAY]) &&
                                               !is_any(fields.items[CRON_WEEKDAY]) };
    for (enum cron_field field = 0; field < CRON_FIELD_COUNT && fault == NULL; field++)
        fault = parse_field(arena, field, fields.items[field], &cron->values[field]);
    if (fault == NULL && !names_a_day(cron))
        return "never comes, because none of its months has such a day";
    return fault;
}
