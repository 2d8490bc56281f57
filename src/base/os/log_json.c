#include "base/os/log_json.h"

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

/* Returns the end of the word. A space within quotes does not end it. */
static const char *skip_word(const char *text)
{
    bool is_quoted = false;

    for (; *text != '\0' && (is_quoted || *text != ' '); text++) {
        if (*text == '"')
            is_quoted = !is_quoted;
        else if (*text == '\\' && is_quoted && text[1] != '\0')
            text++;
    }
    return text;
}

static const char *next_word(const char *word)
{
    const char *end = skip_word(word);

    return end + strspn(end, " ");
}

/* Returns absent if the word is not a pair, or has a name that the line has already. */
static struct slice name_of(const char *word)
{
    struct slice name = { word, strspn(word, "abcdefghijklmnopqrstuvwxyz_") };
    bool is_taken = slice_is(name, "time") || slice_is(name, "level") || slice_is(name, "message");

    return name.size > 0 && word[name.size] == '=' && !is_taken ? name : NO_SLICE;
}

static const char *find_pairs(const char *text)
{
    const char *first = text;

    for (const char *word = text; *word != '\0'; word = next_word(word)) {
        if (name_of(word).data == NULL)
            first = next_word(word);
    }
    return first;
}

void log_json_put(struct buf *out, int64_t date_ms, const char *level, const char *text)
{
    const char *pairs = find_pairs(text);

    json_begin_object(out, NULL);
    json_put_date(out, "time", date_ms);
    json_put_text(out, "level", level);
    json_put_string(out, "message", text_trim(slice_between(text, pairs)));

    for (const char *word = pairs; *word != '\0'; word = next_word(word)) {
        struct slice name = name_of(word);
        struct slice value = slice_between(word + name.size + 1, skip_word(word));

        json_put_name(out, name);
        if (json_kind(json_or_absent(value)) == JSON_KIND_STRING)
            json_put_raw(out, NULL, value);
        else
            json_put_string(out, NULL, value);
    }
    json_end_object(out);
}
