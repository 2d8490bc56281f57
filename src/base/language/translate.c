#include "base/language/translate.h"

#include <glib.h>

#include "base/json/scan.h"
#include "base/list.h"
#include "base/text/text.h"

#define MAX_PARTS 9
#define MAX_DEPTH 8
#define NUMBER_CHARACTERS "0123456789.,-"

struct pattern {
    const char *literals[MAX_PARTS + 1]; /* These stand around its parts. */
    bool is_number[MAX_PARTS];
    size_t part_count;
    size_t weight;
    const char *chinese;
};

static struct pattern *parse(struct arena *arena, const char *english, const char *chinese)
{
    struct pattern *pattern = arena_zalloc(arena, sizeof *pattern);
    const char *start = english;

    for (const char *at = english; *at != '\0'; at++) {
        bool is_number = text_starts_with(at, "{#}");

        if (!is_number && !text_starts_with(at, "{}"))
            continue;
        REQUIRE(pattern->part_count < MAX_PARTS);
        pattern->is_number[pattern->part_count] = is_number;
        pattern->literals[pattern->part_count++] = arena_text(arena, slice_between(start, at));
        start = strchr(at, '}') + 1;
    }
    pattern->literals[pattern->part_count] = start;
    pattern->chinese = chinese;

    /* A pattern with a fixed start wins, as an open one could swallow a whole sentence before it.
     */
    pattern->weight = strlen(english) + (text_starts_with(english, "{}") ? 0 : KIB);
    return pattern;
}

static void *load(void *unused)
{
    struct arena *arena = arena_new();
    struct list *patterns = arena_alloc(arena, sizeof *patterns);

    (void)unused;
    *patterns = list_in(arena);
    for (struct json_walk walk = json_walk(json_or_absent(chinese_catalogue)); json_next(&walk);) {
        list_append(patterns, parse(arena, arena_text(arena, json_decode(arena, walk.name)),
                                    arena_text(arena, json_decode(arena, walk.value))));
    }
    return patterns;
}

/* Each part ends where the next literal first occurs, and the last ends with the text. */
static bool match(const struct pattern *pattern, const char *text, struct slice *parts)
{
    if (!text_starts_with(text, pattern->literals[0]))
        return false;

    text += strlen(pattern->literals[0]);
    for (size_t i = 0; i < pattern->part_count; i++) {
        const char *next = pattern->literals[i + 1];
        const char *end = strstr(text, next);

        if (end != NULL && i + 1 == pattern->part_count)
            end = text + strlen(text) - strlen(next);
        if (end == NULL || !text_starts_with(end, next))
            return false;

        parts[i] = slice_between(text, end);
        if (pattern->is_number[i] &&
            (end == text || strspn(text, NUMBER_CHARACTERS) < parts[i].size))
            return false;
        text = end + strlen(next);
    }
    return *text == '\0';
}

static const struct pattern *best_match(const char *text, struct slice *parts)
{
    static GOnce loaded = G_ONCE_INIT;
    const struct list *patterns = g_once(&loaded, load, NULL);
    const struct pattern *best = NULL;

    LIST_EACH (struct pattern, pattern, patterns) {
        if ((best == NULL || pattern->weight > best->weight) && match(pattern, text, parts))
            best = pattern;
    }
    return best != NULL && match(best, text, parts) ? best : NULL;
}

static void add_translation(struct buf *out, const char *text, int depth)
{
    struct slice parts[MAX_PARTS] = { 0 };
    const struct pattern *pattern =
        depth < MAX_DEPTH && *text != '\0' ? best_match(text, parts) : NULL;

    if (pattern == NULL) {
        buf_add_text(out, text);
        return;
    }

    for (const char *at = pattern->chinese; *at != '\0'; at++) {
        if (*at != '{' || !g_ascii_isdigit(at[1])) {
            buf_add_char(out, *at);
            continue;
        }

        const char *part = text_or(arena_text(out->arena, parts[(at[1] - '0') % MAX_PARTS]), "");

        if (at[2] == '!' || strchr(part, ' ') != NULL)
            add_translation(out, part, depth + 1);
        else
            buf_add_text(out, part);
        at = strchr(at, '}');
    }
}

const char *translate_to_chinese(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);

    add_translation(&out, text, 0);
    return buf_text(&out);
}
