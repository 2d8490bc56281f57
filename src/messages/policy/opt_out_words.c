#include "messages/policy/opt_out_words.h"

#include <glib.h>

#include "base/text/text.h"

#define SETTING "opt_out_words"
#define MAX_WORDS 200

static struct list usual_words(struct arena *arena)
{
    struct list words = list_in(arena);
    char **split = g_strsplit(USUAL_OPT_OUT_WORDS, " ", 0);

    for (char **word = split; *word != NULL; word++)
        list_append(&words, arena_strdup(arena, *word));
    g_strfreev(split);
    return words;
}

struct map opt_out_words_read(struct fields *section)
{
    struct list typed = fields_has(section, SETTING) ? fields_texts(section, SETTING, MAX_WORDS)
                                                     : usual_words(section->arena);
    struct map words = map_in(section->arena);

    LIST_EACH (const char, text, &typed) {
        const char *word = text_fold(section->arena, text);

        if (*word == '\0')
            fields_refuse(section, SETTING, "has a word with no letter or digit");
        map_put(&words, slice_of(word), word);
    }
    return words;
}
