#include "messages/cost/segments.h"

#include <glib.h>

#include "base/text/text.h"

/* The alphabet of 3GPP TS 23.038. A character of its extension takes two units. */
#define GSM_LETTERS "@£$¥èéùìòÇØøÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./:;<=>?¡ÄÖÑÜ§¿äöñüà\r\n"
#define GSM_EXTENSION "^{}\\[~]|€\f"

#define LAST_SINGLE_UTF16_UNIT 0xffff

struct encoding {
    int64_t units_alone;
    int64_t units_in_part; /* Each part of a long text also has a header. */

    /* Returns 0 for a character that the encoding does not have. */
    int64_t (*units_of)(gunichar character);
};

static int64_t gsm_units(gunichar character)
{
    if (character <= 'z' && g_ascii_isalnum(character))
        return 1;
    if (g_utf8_strchr(GSM_LETTERS, -1, character) != NULL)
        return 1;
    return g_utf8_strchr(GSM_EXTENSION, -1, character) != NULL ? 2 : 0;
}

static int64_t ucs2_units(gunichar character)
{
    return character > LAST_SINGLE_UTF16_UNIT ? 2 : 1;
}

static const struct encoding gsm = { 160, 153, gsm_units };
static const struct encoding ucs2 = { 70, 67, ucs2_units };

/* The count is 0 if the encoding lacks a character. No character is split between two parts. */
static struct segments split(const char *text, const struct encoding *encoding)
{
    struct segments segments = { .count = 1, .is_gsm = encoding == &gsm };
    int64_t used = 0;

    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        int64_t units = encoding->units_of(g_utf8_get_char(at));

        if (units == 0)
            return (struct segments){ 0 };
        if (used + units > encoding->units_in_part) {
            segments.count++;
            used = 0;
        }
        used += units;
        segments.length += units;
    }
    if (segments.length <= encoding->units_alone)
        segments.count = 1;
    return segments;
}

const char *text_with_signature(struct arena *arena, const char *text, const char *signature)
{
    const char *bracketed = signature == NULL ? "" : arena_printf(arena, "【%s】", signature);

    /* A template's text is often copied from the vendor's console, signature and all. */
    return strstr(text, bracketed) != NULL ? text : arena_printf(arena, "%s%s", bracketed, text);
}

struct segments segments_in_mainland(struct arena *arena, const char *text, const char *signature)
{
    return split(text_with_signature(arena, text, signature), &ucs2);
}

struct segments segments_abroad(const char *text)
{
    struct segments segments = split(text, &gsm);

    return segments.count > 0 ? segments : split(text, &ucs2);
}

int64_t segments_for(struct arena *arena, const char *recipient, const char *text,
                     const char *signature)
{
    if (text == NULL)
        return 1;
    if (text_starts_with(recipient, MAINLAND_PREFIX))
        return segments_in_mainland(arena, text, signature).count;
    return segments_abroad(text).count;
}
