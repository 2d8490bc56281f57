#include "base/sheet/number_format.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/sheet/format_tokens.h"
#include "base/text/text.h"

#define DIGITS "0123456789"

/* A spreadsheet keeps this many digits of a number, and turns the rest into zeros. */
#define KEPT_DIGITS 15
#define FIRST_INEXACT 1e15

#define DAYS_TO_1904 1462
#define DAYS_TO_1970 25569
#define DAYS_TO_10000 2958466
#define SECONDS_PER_DAY 86400.0
#define GENERAL_DIGITS 10
#define GROUP_SIZE 3

const char *number_format_built_in(const char *id)
{
    static const char *const formats[][2] = {
        { "1", "0" },
        { "2", "0.00" },
        { "3", "#,##0" },
        { "4", "#,##0.00" },
        { "5 6", "¥#,##0;¥-#,##0" },
        { "7 8", "¥#,##0.00;¥-#,##0.00" },
        { "9", "0%" },
        { "10", "0.00%" },
        { "14", "yyyy/m/d" },
        { "15", "d-mmm-yy" },
        { "16", "d-mmm" },
        { "17", "mmm-yy" },
        { "18", "h:mm AM/PM" },
        { "19", "h:mm:ss AM/PM" },
        { "20", "h:mm" },
        { "21", "h:mm:ss" },
        { "22", "yyyy/m/d h:mm" },
        { "27 36 50 52 57", "yyyy年m月" },
        { "28 29 51 53 54 58", "m月d日" },
        { "30", "m-d-yy" },
        { "31", "yyyy年m月d日" },
        { "32", "h时mm分" },
        { "33", "h时mm分ss秒" },
        { "34 55", "上午/下午h时mm分" },
        { "35 56", "上午/下午h时mm分ss秒" },
        { "37 38", "#,##0;-#,##0" },
        { "39 40", "#,##0.00;-#,##0.00" },
        { "45", "mm:ss" },
        { "46", "[h]:mm:ss" },
        { "47", "mm:ss.0" },
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_matches_any(formats[i][0], id))
            return formats[i][1];
    }
    return NUMBER_FORMAT_GENERAL;
}

static bool holds(const char *condition, double value)
{
    size_t size = strspn(condition, "<>=");
    double bound = g_ascii_strtod(condition + size, NULL);
    char relation = '=';

    if (value != bound)
        relation = value < bound ? '<' : '>';
    return memchr(condition, relation, size) != NULL;
}

/* The section for numbers below zero has its own sign, so `*value` then loses that. */
static const struct format_section *section_for(const struct list *sections, double *value)
{
    const struct format_section *first = list_at(sections, 0);

    if (first->condition != NULL) {
        LIST_EACH (struct format_section, section, sections) {
            if (section->condition == NULL || holds(section->condition, *value))
                return section;
        }
        return first;
    }
    if (*value == 0 && sections->count > 2)
        return list_at(sections, 2);

    const struct format_section *second = sections->count > 1 ? list_at(sections, 1) : NULL;
    bool is_for_text =
        second != NULL && sections->count == 2 && second->count_of[TOKEN_GENERAL] > 0;

    if (*value >= 0 || second == NULL || is_for_text)
        return first;
    *value = -*value;
    return second;
}

/* Returns the digits of the value times 10^shift, rounded as a decimal: 1.005 has no exact double,
 * yet a spreadsheet rounds it up. */
static const char *rounded_digits(struct arena *arena, double value, int shift, size_t min_count)
{
    const char *exact = arena_printf(arena, "%.*e", KEPT_DIGITS - 1, fabs(value));
    size_t mantissa_size = strcspn(exact, "e");
    long exponent = strtol(exact + mantissa_size + 1, NULL, 10) + shift;
    const char *shifted = arena_printf(arena, "%.*se%ld", (int)mantissa_size, exact, exponent);

    return arena_printf(arena, "%0*.0f", (int)min_count, round(g_ascii_strtod(shifted, NULL)));
}

/* A spreadsheet shows ten digits, which hides the error of a sum such as 99.9 - 90. */
static const char *general(struct arena *arena, double value)
{
    int whole_digits = fabs(value) < 1 ? 1 : (int)log10(fabs(value)) + 1;
    int digits = CLAMP(whole_digits + 2, GENERAL_DIGITS, KEPT_DIGITS);
    char *text = (char *)arena_printf(arena, "%.*f", digits - whole_digits, value);
    char *end = text + strlen(text);

    while (strchr(text, '.') != NULL && (end[-1] == '0' || end[-1] == '.'))
        *--end = '\0';
    return text;
}

/* This is how a section lays out the digits of a number. */
struct layout {
    size_t whole_places;
    size_t decimals;
    size_t needed_whole; /* These two are shown even if they are zeros. */
    size_t needed_decimals;
    bool has_groups;
    int shift; /* A percent sign adds 2, and a comma after the last digit takes 3 away. */
};

static struct layout layout_of(const struct format_section *section)
{
    struct layout layout = { .shift = 2 * (int)section->count_of[TOKEN_PERCENT] };
    bool is_past_point = false;
    int commas = 0;

    LIST_EACH (struct format_token, token, &section->tokens) {
        bool is_needed = slice_is(token->text, "0");

        is_past_point |= token->kind == TOKEN_POINT;
        commas += token->kind == TOKEN_COMMA;
        if (token->kind != TOKEN_DIGIT)
            continue;

        layout.has_groups |= commas > 0 && !is_past_point;
        commas = 0;
        if (is_past_point) {
            layout.decimals++;
            layout.needed_decimals = is_needed ? layout.decimals : layout.needed_decimals;
        } else {
            layout.whole_places++;
            layout.needed_whole += is_needed || layout.needed_whole > 0;
        }
    }
    layout.shift -= GROUP_SIZE * commas;
    return layout;
}

/* Writes the digits until only `left` of them remain. */
static void add_whole_digits(struct buf *out, struct slice *whole, size_t left, bool has_groups)
{
    while (whole->size > left) {
        buf_add_char(out, *whole->data++);
        whole->size--;
        if (has_groups && whole->size > 0 && whole->size % GROUP_SIZE == 0)
            buf_add_char(out, ',');
    }
}

static void add_digits(struct buf *out, const struct format_section *section, double value)
{
    struct layout layout = layout_of(section);
    const char *digits = rounded_digits(out->arena, value, layout.shift + (int)layout.decimals,
                                        layout.needed_whole + layout.decimals);
    struct slice whole = { digits, strlen(digits) - layout.decimals };
    struct slice fraction = { digits + whole.size, layout.decimals };

    while (fraction.size > layout.needed_decimals && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    if (layout.needed_whole == 0 && slice_is(whole, "0"))
        whole.size = 0;
    if (value < 0 && digits[strspn(digits, "0")] != '\0')
        buf_add_char(out, '-');

    LIST_EACH (struct format_token, token, &section->tokens) {
        if (token->kind == TOKEN_DIGIT && layout.whole_places > 0) {
            add_whole_digits(out, &whole, --layout.whole_places, layout.has_groups);
        } else if (token->kind == TOKEN_DIGIT && fraction.size > 0) {
            buf_add_char(out, *fraction.data++);
            fraction.size--;
        } else if (token->kind == TOKEN_POINT) {
            add_whole_digits(out, &whole, 0, layout.has_groups);
            buf_add_char(out, '.');
        } else if (token->kind != TOKEN_DIGIT && token->kind != TOKEN_COMMA) {
            buf_add(out, token->text);
        }
    }
}

static bool is_fraction(const struct format_section *section)
{
    bool has_slash = false;
    bool has_question_mark = false;

    LIST_EACH (struct format_token, token, &section->tokens) {
        has_slash |= slice_is(token->text, "/");
        has_question_mark |= slice_is(token->text, "?");
    }
    return has_slash && has_question_mark;
}

static void add_by_section(struct buf *out, const struct format_section *section, double value,
                           bool counts_from_1904)
{
    const size_t *count_of = section->count_of;
    bool is_date = count_of[TOKEN_DATE] + count_of[TOKEN_ELAPSED] > 0;

    if (is_date && value >= 0 && value < DAYS_TO_10000) {
        bool is_shifted = counts_from_1904 && count_of[TOKEN_ELAPSED] == 0;

        date_format(out, section, value + (is_shifted ? DAYS_TO_1904 : 0));
    } else if (is_date || count_of[TOKEN_EXPONENT] > 0 || is_fraction(section)) {
        buf_add_text(out, general(out->arena, value));
    } else if (count_of[TOKEN_DIGIT] > 0) {
        add_digits(out, section, value);
    } else {
        LIST_EACH (struct format_token, token, &section->tokens)
            buf_add(out, token->kind == TOKEN_GENERAL ? slice_of(general(out->arena, value))
                                                      : token->text);
    }
}

/* An order number that was typed into a spreadsheet has lost its last digits. It is given in the
 * notation that sheet_cell_problem refuses. One that a program has written may be whole. */
static const char *long_number(struct arena *arena, const char *number, double value)
{
    size_t size = strspn(number, DIGITS);
    bool is_whole = number[size] == '\0' && size > KEPT_DIGITS &&
                    strspn(number + KEPT_DIGITS, "0") < size - KEPT_DIGITS;

    return is_whole ? number : arena_printf(arena, "%.5E", value);
}

const char *number_format(struct arena *arena, const char *number, const char *format,
                          bool counts_from_1904)
{
    size_t size = strspn(number, DIGITS);

    if (number[size] == '\0' && size <= KEPT_DIGITS && text_is(format, NUMBER_FORMAT_GENERAL))
        return number;

    char *end = NULL;
    double value = g_ascii_strtod(number, &end);
    struct buf out = buf_in(arena);

    if (*end != '\0' || !isfinite(value))
        return number;
    if (fabs(value) >= FIRST_INEXACT)
        return long_number(arena, number, value);

    struct list sections = format_sections(arena, *format == '\0' ? NUMBER_FORMAT_GENERAL : format);
    const struct format_section *section = section_for(&sections, &value);

    add_by_section(&out, section, value, counts_from_1904);
    return buf_text(&out);
}

const char *number_format_iso_date(struct arena *arena, const char *date, const char *format)
{
    const char *whole = strchr(date, 'T') != NULL ? date : arena_printf(arena, "%sT00:00:00", date);
    GTimeZone *utc = g_time_zone_new_utc();
    GDateTime *parsed = g_date_time_new_from_iso8601(whole, utc);

    g_time_zone_unref(utc);
    if (parsed == NULL)
        return date;

    double days = DAYS_TO_1970 + (double)g_date_time_to_unix(parsed) / SECONDS_PER_DAY;

    g_date_time_unref(parsed);
    if (text_is(format, NUMBER_FORMAT_GENERAL))
        return date;
    return number_format(arena, arena_printf(arena, "%.9f", days), format, false);
}
