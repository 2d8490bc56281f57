#include "core/jobs/causes.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"
#define WORD LETTERS "0123456789"

static const char *const code_words[] = { "http", "smtp", "code", "status", "error", "errno" };

struct causes causes_in(struct arena *arena)
{
    return (struct causes){ list_in(arena), map_in(arena), 0 };
}

/* Whether the word at `at` names the error: "21211: ...", "HTTP 503" or "MK:0001". */
static bool is_code(const char *error, const char *at)
{
    const char *word_end = at;

    if (at == error)
        return at[strspn(at, WORD)] == ':';
    if (at[-1] == ':' && at - error > 1 && isupper((unsigned char)at[-2]))
        return true;

    while (word_end > error && strchr(" :=\"[(", word_end[-1]) != NULL)
        word_end--;
    for (size_t i = 0; i < COUNT_OF(code_words); i++) {
        size_t size = strlen(code_words[i]);

        if ((size_t)(word_end - error) >= size &&
            strncasecmp(word_end - size, code_words[i], size) == 0)
            return true;
    }
    return false;
}

/* An error is listed on one line, and a retry that quotes that line must match the cause. */
static void add_with_single_spaces(struct buf *pattern, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!isspace((unsigned char)text.data[i]))
            buf_add_char(pattern, text.data[i]);
        else if (i == 0 || !isspace((unsigned char)text.data[i - 1]))
            buf_add_char(pattern, ' ');
    }
}

const char *cause_pattern(struct arena *arena, const char *error)
{
    struct buf pattern = buf_in(arena);

    for (const char *at = error; at != NULL && *at != '\0';) {
        struct slice between = { at, strcspn(at, WORD) };
        struct slice word = { at + between.size, strspn(at + between.size, WORD) };
        bool has_digit = strspn(word.data, LETTERS) < word.size;

        add_with_single_spaces(&pattern, between);
        buf_add(&pattern, has_digit && !is_code(error, word.data) ? slice_of("#") : word);
        at = word.data + word.size;
    }
    return buf_text(&pattern);
}

static struct slice key_of(struct arena *arena, enum error_class class, const char *pattern)
{
    return slice_of(arena_printf(arena, "%d %s", class, pattern));
}

static struct cause *find_or_add(struct causes *causes, struct slice key, struct cause first)
{
    struct arena *arena = causes->list.arena;
    struct cause *cause = map_get(&causes->by_pattern, key);

    if (cause == NULL) {
        cause = arena_alloc(arena, sizeof *cause);
        *cause =
            (struct cause){ first.class, arena_strdup(arena, first.error), 0, first.example_id };
        map_put(&causes->by_pattern, key, cause);
        list_append(&causes->list, cause);
        causes->named_count += text_is(first.error, OTHER_CAUSES) ? 0 : 1;
    }
    return cause;
}

void causes_add(struct causes *causes, struct arena *scratch, struct cause more)
{
    const char *pattern = cause_pattern(scratch, more.error);
    bool is_known = map_get(&causes->by_pattern, key_of(scratch, more.class, pattern)) != NULL;

    if (!is_known && causes->named_count >= CAUSES_MAX_COUNT) {
        more.error = OTHER_CAUSES;
        pattern = OTHER_CAUSES;
    }

    struct cause *cause = find_or_add(causes, key_of(scratch, more.class, pattern), more);
    struct slice shown = slice_of(cause->error);

    if (!slice_is(shown, more.error) && !slice_is(shown, pattern))
        cause->error = arena_strdup(causes->list.arena, pattern);
    cause->count += more.count;
    cause->example_id = min_i64(cause->example_id, more.example_id);
}

const char *cause_error_of(const struct job *job)
{
    bool has_only_expired = job->ended_by == ENDED_BY_DEADLINE && job->error == NULL;

    return has_only_expired ? "its ttl passed before it was sent" : job->error;
}

const char *causes_read(struct fields *body)
{
    const char *error = fields_text(body, "error", JOB_MAX_ERROR);

    if (text_is(error, OTHER_CAUSES))
        fields_refuse(body, "error", "stands for several errors; retry those by their \"class\"");
    return error;
}

bool cause_covers(struct arena *arena, const char *error, const struct job *job)
{
    const char *own = cause_error_of(job);

    return error == NULL ||
           (own != NULL && strcmp(cause_pattern(arena, own), cause_pattern(arena, error)) == 0);
}

static int commonest_first(const void *a, const void *b)
{
    const struct cause *left = *(void *const *)a;
    const struct cause *right = *(void *const *)b;

    if (left->count != right->count)
        return left->count < right->count ? 1 : -1;
    return (left->example_id > right->example_id) - (left->example_id < right->example_id);
}

void causes_sort(struct causes *causes)
{
    qsort(list_slots(&causes->list), causes->list.count, sizeof(void *), commonest_first);
}
