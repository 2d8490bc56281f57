#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/json/scan.h"
#include "base/text/text.h"
#include "features/collectors/sink/internal.h"

#define DATE_SIZE (sizeof "2026-03-01" - 1)

/* MySQL knows a zone's past and future only within a TIMESTAMP's range. */
#define LAST_TIMESTAMP_S INT64_C(2147483647)
#define BY_ZONE "CONVERT_TZ(?, '+00:00', @@session.time_zone)"
#define BY_PRESENT_OFFSET "TIMESTAMPADD(SECOND, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()), ?)"

struct bind_input {
    struct arena *arena;
    enum dialect dialect;
    const struct column_type *type;
    struct slice json;
    enum json_kind kind;
    const char *text; /* a string's own, and otherwise the JSON */
};

static struct binding plain(struct db_value value)
{
    return (struct binding){ .sql = "?", .value = value };
}

static struct binding refused(const char *fault)
{
    return (struct binding){ .fault = fault };
}

/* A number keeps its digits, true is 1, and an object or a list goes as its JSON. */
static struct binding bind_untyped(const struct bind_input *input)
{
    struct db_value value = { .type = DB_TEXT, .bytes = json_decode(input->arena, input->json) };

    if (input->kind == JSON_KIND_BOOLEAN)
        return plain(db_int(slice_is(input->json, "true")));
    if (input->kind == JSON_KIND_NUMBER && text_to_int(input->json, &value.integer))
        value.type = DB_INT;
    return plain(value);
}

static struct binding bind_text(const struct bind_input *input)
{
    return input->kind == JSON_KIND_BOOLEAN ? plain(db_text(input->text)) : bind_untyped(input);
}

static bool is_choice(const struct bind_input *input, const char *text)
{
    return strstr(input->type->declared, arena_printf(input->arena, "'%s'", text)) != NULL;
}

/* MySQL takes a number that is not one of the choices as an index into their list. */
static struct binding bind_choice(const struct bind_input *input)
{
    const char *text = input->text;
    struct decimal number;

    if (input->kind == JSON_KIND_BOOLEAN && !is_choice(input, text))
        text = text_is(text, "true") ? "1" : "0";
    if (decimal_parse(input->arena, text, &number) && !is_choice(input, text))
        return refused("is not one of the column's allowed values");
    return plain(db_text(text));
}

static struct binding bind_bits(const struct bind_input *input, const char *digits)
{
    int64_t size = input->type->size;
    struct buf bits = buf_in(input->arena);
    int64_t value;

    if (!text_to_int(slice_of(digits), &value) || value < 0 || (size < 63 && value >> size != 0))
        return refused("is not a whole number that fits the column's bits");
    if (input->dialect == DIALECT_MYSQL)
        return plain(db_int(value));

    for (int64_t place = size - 1; place >= 0; place--)
        buf_add_char(&bits, place < 63 && (value >> place & 1) != 0 ? '1' : '0');
    return plain(db_text(buf_text(&bits)));
}

/* A floating-point column may round a fraction, but not a whole number, which may be an id. */
static bool loses_digits(const struct bind_input *input, const struct decimal *number,
                         const char *digits)
{
    double wide = strtod(digits, NULL);
    double stored = input->type->kind == TYPE_FLOAT ? (double)(float)wide : wide;

    if (isinf(stored) || (stored == 0 && *number->digits != '\0'))
        return true;
    if (strlen(number->digits) > MAX_DOUBLE_DIGITS && number->exponent < 0)
        return true;
    return number->exponent >= 0 && strpbrk(input->text, "eE") == NULL &&
           !text_is(arena_printf(input->arena, "%.0f", stored), digits);
}

static struct binding bind_decimal(const struct bind_input *input, struct decimal number)
{
    enum column_kind kind = input->type->kind;
    bool is_exact = kind == TYPE_INTEGER || kind == TYPE_DECIMAL || kind == TYPE_BITS;

    if (is_exact)
        number = decimal_without_noise(input->arena, number);

    const char *digits = decimal_format(input->arena, &number);
    struct db_value value = db_text(digits);

    if (digits == NULL)
        return refused("is out of range");
    if (kind == TYPE_BITS)
        return bind_bits(input, digits);
    if (is_exact && -number.exponent > (kind == TYPE_DECIMAL ? input->type->size : 0))
        return refused("has more digits after the point than the column can store");

    if (text_to_int(value.bytes, &value.integer))
        value.type = DB_INT;
    if (kind == TYPE_NUMERIC && value.type == DB_INT)
        return plain(value);
    if (!is_exact && loses_digits(input, &number, digits))
        return refused("has more digits than the column can store");

    /* SQLite has no decimals: what is not an integer becomes a double. */
    if (is_exact && input->dialect == DIALECT_SQLITE && value.type != DB_INT &&
        (number.exponent >= 0 || strlen(number.digits) > TRUSTED_DIGITS))
        return refused("has more digits than the column can store");
    return plain(value);
}

static struct binding bind_number(const struct bind_input *input)
{
    bool is_boolean = input->kind == JSON_KIND_BOOLEAN;
    const char *text = !is_boolean ? input->text : text_is(input->text, "true") ? "1" : "0";
    bool is_bit_string = input->type->kind == TYPE_BITS && input->kind == JSON_KIND_STRING &&
                         input->dialect == DIALECT_POSTGRES;
    struct decimal number;

    if (!is_bit_string && decimal_parse(input->arena, text, &number))
        return bind_decimal(input, number);

    /* SQLite keeps anything else as it is. */
    if (is_bit_string || input->dialect == DIALECT_SQLITE)
        return bind_untyped(input);
    return refused("is not a number");
}

/* MySQL's JSON keeps each number as an integer of 64 bits or as a double. MariaDB's is text. */
static bool mysql_would_round(struct arena *arena, struct slice json)
{
    static const struct column_type numeric = { .kind = TYPE_NUMERIC };
    enum json_kind kind = json_kind(json);

    if (kind == JSON_KIND_NUMBER) {
        return !g_ascii_string_to_unsigned(arena_text(arena, json), 10, 0, UINT64_MAX, NULL,
                                           NULL) &&
               binding_for(arena, DIALECT_MYSQL, &numeric, json).fault != NULL;
    }
    if (kind != JSON_KIND_OBJECT && kind != JSON_KIND_ARRAY)
        return false;

    for (struct json_walk walk = json_walk(json); json_next(&walk);) {
        if (mysql_would_round(arena, walk.value))
            return true;
    }
    return false;
}

/* PHP often encodes an object before it puts it into a field. */
static struct binding bind_json(const struct bind_input *input)
{
    static const struct column_type numeric = { .kind = TYPE_NUMERIC };
    struct slice inner = json_or_absent(slice_of(input->text));
    bool is_document = json_kind(inner) == JSON_KIND_OBJECT || json_kind(inner) == JSON_KIND_ARRAY;
    struct slice document = is_document ? inner : input->json;
    struct bind_input as_number = *input;

    if (input->dialect == DIALECT_MYSQL && text_is(input->type->declared, "json") &&
        mysql_would_round(input->arena, document))
        return refused("has a number with more digits than the column can store");

    /* To SQLite, a column that is declared as JSON is a numeric one. */
    as_number.type = &numeric;
    if (input->dialect == DIALECT_SQLITE && input->kind == JSON_KIND_NUMBER)
        return bind_number(&as_number);
    return plain(db_text(arena_text(input->arena, document)));
}

/* Returns whether anything but digits follows the hour. */
static bool names_zone(const char *text)
{
    const char *minutes = strchr(text, ':');

    return minutes != NULL && minutes[strspn(minutes, "0123456789:.")] != '\0';
}

/* Databases guess at a date in any other order, and even accept "0" or "now". */
static bool starts_with_year(const char *text)
{
    size_t count = strspn(text, "0123456789");
    bool is_compact = (count == strlen("20260301") || count == strlen("20260301100000")) &&
                      (text_starts_with(text, "19") || text_starts_with(text, "20"));

    return is_compact || (count == strlen("2026") && text[count] != '\0');
}

static struct binding bind_mysql_instant(const struct bind_input *input)
{
    GDateTime *given = g_date_time_new_from_iso8601(input->text, NULL);
    GDateTime *utc = given == NULL ? NULL : g_date_time_to_utc(given);
    struct binding binding = refused("is not a time such as 2026-03-01T18:00:00+08:00");

    if (utc != NULL) {
        char *text = g_date_time_format(utc, "%Y-%m-%d %H:%M:%S.%f");
        int64_t seconds = g_date_time_to_unix(utc);

        binding = plain(db_text(arena_strdup(input->arena, text)));
        binding.sql = seconds > 0 && seconds <= LAST_TIMESTAMP_S ? BY_ZONE : BY_PRESENT_OFFSET;
        g_free(text);
    }
    g_clear_pointer(&utc, g_date_time_unref);
    g_clear_pointer(&given, g_date_time_unref);
    return binding;
}

static struct binding bind_datetime(const struct bind_input *input)
{
    if (!starts_with_year(input->text))
        return refused("is not a time such as 2026-03-01T18:00:00+08:00");
    if (!names_zone(input->text))
        return plain(db_text(input->text));
    if (input->dialect == DIALECT_MYSQL)
        return bind_mysql_instant(input);
    return (struct binding){ .sql = "?::timestamptz", .value = db_text(input->text) };
}

static struct binding bind_date(const struct bind_input *input)
{
    const char *text = input->text;
    size_t size = strcspn(text, "Tt ");
    const char *time = text + size + (text[size] != '\0' ? 1 : 0);

    if (!starts_with_year(text) || size > DATE_SIZE)
        return refused("is not a date such as 2026-03-01");
    if (strchr("Zz+-", time[strspn(time, "0:.")]) == NULL) /* strchr finds a NUL too */
        return refused("has a time of day");
    return plain(db_text(arena_text(input->arena, (struct slice){ text, size })));
}

static struct binding bind_time(const struct bind_input *input)
{
    if (input->kind != JSON_KIND_STRING || strchr(input->text, ':') == NULL ||
        input->text[1 + strspn(input->text + 1, "0123456789:.")] != '\0')
        return refused("is not a time of day such as 18:00:00");
    return plain(db_text(input->text));
}

struct binding binding_for(struct arena *arena, enum dialect dialect,
                           const struct column_type *type, struct slice json)
{
    static struct binding (*const binders[])(const struct bind_input *input) = {
        [TYPE_OTHER] = bind_untyped,     [TYPE_TEXT] = bind_text,      [TYPE_CHOICE] = bind_choice,
        [TYPE_INTEGER] = bind_number,    [TYPE_DECIMAL] = bind_number, [TYPE_FLOAT] = bind_number,
        [TYPE_DOUBLE] = bind_number,     [TYPE_BITS] = bind_number,    [TYPE_NUMERIC] = bind_number,
        [TYPE_JSON] = bind_json,         [TYPE_DATE] = bind_date,      [TYPE_TIME] = bind_time,
        [TYPE_DATETIME] = bind_datetime,
    };
    struct slice decoded = json_decode(arena, json);
    struct bind_input input = { arena, dialect, type, json, json_kind(json), NULL };
    enum column_kind kind = type == NULL ? TYPE_OTHER : type->kind;

    if (input.kind == JSON_KIND_NULL)
        return plain(db_text(NULL));
    if (decoded.data == NULL)
        return refused("has half of a surrogate pair, so it is not Unicode");

    input.text = arena_text(arena, decoded);
    if (strlen(input.text) < decoded.size && kind != TYPE_TEXT && kind != TYPE_OTHER)
        return refused("has a NUL");
    return binders[kind](&input);
}
