#include "base/text/text.h"
#include "features/verifications/verifications.h"
#include "messages/channels/phone.h"

#define MAX_COUNTRIES 1000

static const struct setting limit_settings[] = {
    { "max", "The most codes that may be sent in the window.", SETTING_INT(1, 1000, NO_DEFAULT) },
    { "per", "The length of the sliding window.", SETTING_DURATION(1, YEAR_MS, NO_DEFAULT) },
    { 0 },
};

static const struct setting section_settings[] = {
    { "length", "How many digits a code has.", SETTING_INT(CODE_MIN_LENGTH, CODE_MAX_LENGTH, 6) },
    { "ttl", "How long a code is valid.", SETTING_DURATION(1, DAY_MS, 5 * MINUTE_MS) },
    { "tries", "How many guesses each code allows.", SETTING_INT(1, 100, 5) },
    { "resend_after", "How long a recipient must wait between two texts for one purpose.",
      SETTING_DURATION(0, DAY_MS, MINUTE_MS) },
    { "per_recipient",
      "The limits on codes to one recipient. By default they are 5 an hour and 10 a day.",
      SETTING_LIST(limit_settings) },
    { "per_ip",
      "The limits on codes for one IP address, by default 20 an hour. With [], requests need no "
      "address.",
      SETTING_LIST(limit_settings) },
    { "countries", "Codes go only to numbers that start with one of these. \"*\" allows all.",
      SETTING_OTHER("a list of prefixes, such as +86", "messages.default_country") },
    { 0 },
};

const struct setting verification_settings[] = {
    { "verifications", "The rules for login codes.", SETTING_SECTION(section_settings) },
    { 0 },
};

static const struct window usual_per_recipient[] = { { 5, HOUR_MS }, { 10, DAY_MS }, { 0 } };
static const struct window usual_per_ip[] = { { 20, HOUR_MS }, { 0 } };

static void read_limit(struct fields *entry, void *limits)
{
    struct window *window = arena_alloc(entry->arena, sizeof *window);

    window->max = setting_int(entry, "max");
    window->period_ms = setting_int(entry, "per");
    fields_require(entry, "max");
    fields_require(entry, "per");
    list_append(limits, window);
}

static struct list read_limits(struct fields *section, const char *name, const struct window *usual)
{
    struct list limits = list_in(section->arena);

    fields_each(section, name, read_limit, &limits);
    for (; !fields_has(section, name) && usual->max > 0; usual++)
        list_append(&limits, usual);
    return limits;
}

static struct list read_countries(struct fields *section, const char *default_country)
{
    struct list typed = fields_texts(section, "countries", MAX_COUNTRIES);
    struct list prefixes = list_in(section->arena);

    if (!fields_has(section, "countries"))
        return list_of(section->arena, arena_printf(section->arena, "+%s", default_country));

    LIST_EACH (const char, text, &typed) {
        const char *prefix = text_is(text, "*") ? "+" : phone_read_prefix(section->arena, text);

        if (prefix == NULL)
            fields_refuse(section, "countries", "must list calling codes, such as \"+86\"");
        else
            list_append(&prefixes, prefix);
    }
    return prefixes;
}

void verification_settings_read(struct verifications *verifications, struct fields *root,
                                const char *default_country)
{
    struct fields section;

    fields_open_child(&section, root, "verifications");
    verifications->rules.length = setting_int(&section, "length");
    verifications->rules.ttl_ms = setting_int(&section, "ttl");
    verifications->rules.tries = setting_int(&section, "tries");
    verifications->rules.resend_after_ms = setting_int(&section, "resend_after");
    verifications->per_recipient = read_limits(&section, "per_recipient", usual_per_recipient);
    verifications->per_ip = read_limits(&section, "per_ip", usual_per_ip);
    verifications->countries = read_countries(&section, default_country);
    fields_close(&section);
}
