#include "base/sheet/format_tokens.h"

#include <glib.h>

#include "base/sheet/number_format.h"
#include "base/text/text.h"

struct spelling {
    const char *text;
    enum token_kind kind;
};

static const struct spelling spellings[] = {
    { NUMBER_FORMAT_GENERAL, TOKEN_GENERAL },
    { "G/通用格式", TOKEN_GENERAL },
    { "@", TOKEN_GENERAL },
    { "AM/PM", TOKEN_HALF_DAY },
    { "上午/下午", TOKEN_HALF_DAY },
    { "E+", TOKEN_EXPONENT },
    { "E-", TOKEN_EXPONENT },
    { "0", TOKEN_DIGIT },
    { "#", TOKEN_DIGIT },
    { "?", TOKEN_DIGIT },
    { ".", TOKEN_POINT },
    { ",", TOKEN_COMMA },
    { "%", TOKEN_PERCENT },
};

static void add(struct format_section *section, enum token_kind kind, struct slice text)
{
    struct format_token *token = arena_alloc(section->tokens.arena, sizeof *token);

    *token = (struct format_token){ kind, text };
    list_append(&section->tokens, token);
    section->count_of[kind]++;
}

static struct slice character_at(const char *at)
{
    return *at == '\0' ? slice_of("") : slice_between(at, g_utf8_next_char(at));
}

/* The functions that follow read one token, and return where the next starts. */

/* A colour, or anything else that is not known, shows nothing. */
static const char *read_brackets(struct format_section *section, const char *inside)
{
    size_t size = strcspn(inside, "]");

    if (*inside == '$')
        add(section, TOKEN_LITERAL, (struct slice){ inside + 1, strcspn(inside + 1, "-]") });
    else if (size > 0 && strchr("<>=", *inside) != NULL)
        section->condition = inside;
    else if (size > 0 && strspn(inside, "hHmMsS") == size)
        add(section, TOKEN_ELAPSED, (struct slice){ inside, size });
    return inside + size + (inside[size] == ']');
}

static const char *read_quoted(struct format_section *section, const char *inside)
{
    size_t size = strcspn(inside, "\"");

    add(section, TOKEN_LITERAL, (struct slice){ inside, size });
    return inside + size + (inside[size] == '"');
}

/* After _ or *, a character only sets the width of a gap, or fills the cell. */
static const char *read_escaped(struct format_section *section, const char *at)
{
    struct slice character = character_at(at + 1);

    if (*at == '\\')
        add(section, TOKEN_LITERAL, character);
    return at + 1 + character.size;
}

static const char *read_token(struct format_section *section, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        size_t size = strlen(spellings[i].text);

        if (g_ascii_strncasecmp(at, spellings[i].text, size) == 0) {
            add(section, spellings[i].kind, (struct slice){ at, size });
            return at + size;
        }
    }
    if (*at == '[')
        return read_brackets(section, at + 1);
    if (*at == '"')
        return read_quoted(section, at + 1);
    if (strchr("\\_*", *at) != NULL)
        return read_escaped(section, at);

    struct slice text = character_at(at);
    bool is_date = strchr("ymdhsa", g_ascii_tolower(*at)) != NULL;

    while (is_date && g_ascii_tolower(at[text.size]) == g_ascii_tolower(*at))
        text.size++;
    add(section, is_date ? TOKEN_DATE : TOKEN_LITERAL, text);
    return at + text.size;
}

struct list format_sections(struct arena *arena, const char *format)
{
    struct list sections = list_in(arena);
    const char *at = format;

    do {
        struct format_section *section = arena_zalloc(arena, sizeof *section);

        section->tokens = list_in(arena);
        while (*at != '\0' && *at != ';')
            at = read_token(section, at);
        list_append(&sections, section);
    } while (*at++ == ';');
    return sections;
}
