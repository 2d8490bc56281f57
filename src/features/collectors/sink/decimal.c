#include <stdlib.h>

#include "base/buf.h"
#include "features/collectors/sink/internal.h"

#define DIGITS "0123456789"
#define SPACES " \t\n\v\f\r"
#define MAX_ZEROS 400
#define MAX_EXPONENT_DIGITS 6

/* The last digits of a double count as noise only if several zeros come before them. */
#define MAX_DIGITS_BEFORE_NOISE 12

/* Returns the text after the exponent, or NULL if the exponent is not valid. */
static const char *read_exponent(const char *text, int64_t *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;

    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-' ? 1 : 0);
    size_t count = strspn(digits, DIGITS);

    *exponent = strtoll(text + 1, NULL, 10);
    return count == 0 || count > MAX_EXPONENT_DIGITS ? NULL : digits + count;
}

bool decimal_parse(struct arena *arena, const char *text, struct decimal *number)
{
    const char *at = text + strspn(text, SPACES);
    struct buf digits = buf_in(arena);
    size_t fraction_count = 0;

    *number = (struct decimal){ .is_negative = *at == '-' };
    at += *at == '-' || *at == '+' ? 1 : 0;
    buf_add(&digits, (struct slice){ at, strspn(at, DIGITS) });
    at += digits.size;
    if (*at == '.') {
        fraction_count = strspn(at + 1, DIGITS);
        buf_add(&digits, (struct slice){ at + 1, fraction_count });
        at += 1 + fraction_count;
    }
    at = read_exponent(at, &number->exponent);
    if (digits.size == 0 || at == NULL || at[strspn(at, SPACES)] != '\0')
        return false;

    number->exponent -= (int64_t)fraction_count;
    for (; digits.size > 0 && digits.data[digits.size - 1] == '0'; digits.size--)
        number->exponent++;
    number->digits = buf_text(&digits);
    number->digits += strspn(number->digits, "0");
    if (*number->digits == '\0')
        *number = (struct decimal){ .digits = "" };
    return true;
}

static void add_zeros(struct buf *out, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        buf_add_char(out, '0');
}

const char *decimal_format(struct arena *arena, const struct decimal *number)
{
    int64_t count = (int64_t)strlen(number->digits);
    int64_t before_point = count + number->exponent;
    size_t whole_count = (size_t)max_i64(0, min_i64(count, before_point));
    struct buf out = buf_in(arena);

    if (number->exponent > MAX_ZEROS || before_point < -MAX_ZEROS)
        return NULL;

    buf_add_text(&out, number->is_negative ? "-" : "");
    buf_add(&out, whole_count == 0 ? slice_of("0") : (struct slice){ number->digits, whole_count });
    add_zeros(&out, number->exponent);
    if (number->exponent < 0) {
        buf_add_char(&out, '.');
        add_zeros(&out, -before_point);
        buf_add_text(&out, number->digits + whole_count);
    }
    return buf_text(&out);
}

struct decimal decimal_without_noise(struct arena *arena, struct decimal number)
{
    size_t count = strlen(number.digits);
    const char *text = decimal_format(arena, &number);
    struct decimal rounded;

    if (count <= TRUSTED_DIGITS || count > MAX_DOUBLE_DIGITS || number.exponent >= 0 ||
        text == NULL)
        return number;
    if (!decimal_parse(arena, arena_printf(arena, "%.*g", TRUSTED_DIGITS, strtod(text, NULL)),
                       &rounded))
        return number;
    return strlen(rounded.digits) <= MAX_DIGITS_BEFORE_NOISE ? rounded : number;
}
