/* translate.h - turns one of bida's English sentences into Chinese. Any thread.
 *
 * Errors, alerts and findings are made and stored in English. chinese.json has a pattern for each,
 * so they are translated when they are shown, however old they are. console/sentences.js does the
 * same in the browser.
 *
 * In an English pattern, {} stands for any text and {#} for a number. The Chinese names those parts
 * as {0}, {1} and so on. A part is translated too if it is a sentence, or with {0!} also if it is a
 * single word. */
#ifndef BASE_LANGUAGE_TRANSLATE_H
#define BASE_LANGUAGE_TRANSLATE_H

#include "base/arena.h"

/* The build makes this from chinese.json. */
extern const struct slice chinese_catalogue;

/* Returns a copy of the text, in which whatever has no pattern stays as it is. */
const char *translate_to_chinese(struct arena *arena, const char *text);

#endif
