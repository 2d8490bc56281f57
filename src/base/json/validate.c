/* The functions of scan.h that check text against RFC 8259, by recursive descent. */
#include "base/json/scan.h"

#include <ctype.h>

#include "base/text/text.h"

#define ESCAPE_HEX_DIGITS 4

struct scanner {
    const char *at;
    const char *end;
    const char *problem;
};

static bool check_value(struct scanner *scanner, int depth);

static bool fail(struct scanner *scanner, const char *problem)
{
    scanner->problem = scanner->at == scanner->end ? "it ends too early" : problem;
    return false;
}

static int peek(const struct scanner *scanner)
{
    return scanner->at < scanner->end ? (unsigned char)*scanner->at : -1;
}

static bool take(struct scanner *scanner, char wanted)
{
    if (peek(scanner) != wanted)
        return false;
    scanner->at++;
    return true;
}

static void skip_space(struct scanner *scanner)
{
    while (take(scanner, ' ') || take(scanner, '\n') || take(scanner, '\r') || take(scanner, '\t'))
        continue;
}

static bool take_word(struct scanner *scanner, const char *word)
{
    size_t size = strlen(word);

    if ((size_t)(scanner->end - scanner->at) < size || memcmp(scanner->at, word, size) != 0)
        return false;
    scanner->at += size;
    return true;
}

static bool check_digits(struct scanner *scanner)
{
    if (!isdigit(peek(scanner)))
        return fail(scanner, "expected a digit");
    while (isdigit(peek(scanner)))
        scanner->at++;
    return true;
}

static bool check_number(struct scanner *scanner)
{
    take(scanner, '-');
    if (!take(scanner, '0') && !check_digits(scanner))
        return false;
    if (take(scanner, '.') && !check_digits(scanner))
        return false;
    if (!take(scanner, 'e') && !take(scanner, 'E'))
        return true;
    if (!take(scanner, '+'))
        take(scanner, '-');
    return check_digits(scanner);
}

static bool check_escape(struct scanner *scanner)
{
    if (take(scanner, 'u')) {
        for (int i = 0; i < ESCAPE_HEX_DIGITS; i++, scanner->at++) {
            if (!isxdigit(peek(scanner)))
                return fail(scanner, "\\u needs four hexadecimal digits");
        }
        return true;
    }
    if (peek(scanner) <= 0 || strchr("\"\\/bfnrt", peek(scanner)) == NULL)
        return fail(scanner, "unknown escape in a string");
    scanner->at++;
    return true;
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Tests eight bytes at once. A subtraction sets the top bit of a byte that is below its operand,
 * and after the exclusive or, only the sought character is below 1. */
static bool are_plain_ascii(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);

    uint64_t controls = word - EACH_BYTE(' ');
    uint64_t quotes = (word ^ EACH_BYTE('"')) - EACH_BYTE(1);
    uint64_t backslashes = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);

    return ((word | controls | quotes | backslashes) & EACH_BYTE(0x80)) == 0;
}

/* Most of a request is plain text inside strings, so this loop must stay fast. */
static void skip_plain_ascii(struct scanner *scanner)
{
    const char *at = scanner->at;

    while (scanner->end - at >= (ptrdiff_t)sizeof(uint64_t) && are_plain_ascii(at))
        at += sizeof(uint64_t);
    while (at < scanner->end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    scanner->at = at;
}

static bool check_string(struct scanner *scanner)
{
    if (!take(scanner, '"'))
        return fail(scanner, "expected a string in double quotes");

    for (;;) {
        skip_plain_ascii(scanner);
        if (take(scanner, '"'))
            return true;
        if (take(scanner, '\\')) {
            if (!check_escape(scanner))
                return false;
            continue;
        }
        if (peek(scanner) < ' ')
            return fail(scanner, "a line break or control character must be escaped");

        size_t length = utf8_length(slice_between(scanner->at, scanner->end));

        if (length == 0)
            return fail(scanner, "the text is not UTF-8");
        scanner->at += length;
    }
}

static bool check_name(struct scanner *scanner)
{
    skip_space(scanner);
    if (!check_string(scanner))
        return false;
    skip_space(scanner);
    return take(scanner, ':') || fail(scanner, "expected ':'");
}

static bool check_container(struct scanner *scanner, char closer, int depth)
{
    if (depth > JSON_MAX_DEPTH)
        return fail(scanner, "it exceeds the nesting depth limit of 512");

    skip_space(scanner);
    if (take(scanner, closer))
        return true;

    do {
        if (closer == '}' && !check_name(scanner))
            return false;
        if (!check_value(scanner, depth))
            return false;
        skip_space(scanner);
    } while (take(scanner, ','));

    return take(scanner, closer) ||
           fail(scanner, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool check_value(struct scanner *scanner, int depth)
{
    skip_space(scanner);
    if (take(scanner, '{'))
        return check_container(scanner, '}', depth + 1);
    if (take(scanner, '['))
        return check_container(scanner, ']', depth + 1);
    if (peek(scanner) == '"')
        return check_string(scanner);
    if (peek(scanner) == '-' || isdigit(peek(scanner)))
        return check_number(scanner);
    return take_word(scanner, "true") || take_word(scanner, "false") ||
           take_word(scanner, "null") || fail(scanner, "expected a value");
}

enum rc json_check(struct slice text, struct slice *value, struct err *err)
{
    if (text.size == 0)
        return err_set(err, RC_INVALID, "not JSON: it is empty");

    struct scanner scanner = { .at = text.data, .end = text.data + text.size };

    take_word(&scanner, "\xef\xbb\xbf"); /* RFC 8259 lets a reader ignore a byte order mark */
    skip_space(&scanner);

    const char *start = scanner.at;

    if (check_value(&scanner, 0)) {
        *value = slice_between(start, scanner.at);
        skip_space(&scanner);
        if (scanner.at == scanner.end)
            return RC_OK;
        fail(&scanner, "more text follows the value");
    }
    return err_set(err, RC_INVALID, "not JSON: %s, at byte %td", scanner.problem,
                   scanner.at - text.data + 1);
}

struct slice json_or_absent(struct slice text)
{
    struct slice value = NO_SLICE;
    struct err ignored;

    return json_check(text, &value, &ignored) == RC_OK ? value : NO_SLICE;
}

/* In GBK, Big5 and Shift JIS, the second byte of a character can be that of a backslash. */
static struct slice without_double_bytes(struct arena *arena, struct slice text)
{
    struct buf out = buf_in(arena);

    for (size_t i = 0; i < text.size; i++) {
        bool is_ascii = (unsigned char)text.data[i] < 0x80;

        buf_add(&out, is_ascii ? (struct slice){ text.data + i, 1 } : slice_of("?"));
        if (!is_ascii && i + 1 < text.size && (unsigned char)text.data[i + 1] >= '@')
            i++;
    }
    return buf_slice(&out);
}

struct slice json_or_repaired(struct arena *arena, struct slice text)
{
    struct slice json = json_or_absent(slice_of(text_excerpt(arena, text, SIZE_MAX)));

    return json.data != NULL ? json : json_or_absent(without_double_bytes(arena, text));
}
