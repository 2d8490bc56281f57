#include "messages/settings.h"

#include "messages/phone.h"

#define DEFAULT_COUNTRY "86"
#define DEFAULT_CONCURRENCY 64
#define MOST_COUNTRY_DIGITS 3

static const char *read_country(struct fields *section)
{
    const char *typed = fields_text(section, "default_country", PHONE_MAX_TYPED_SIZE);

    if (typed == NULL)
        return DEFAULT_COUNTRY;

    const char *digits = typed + strspn(typed, "+0");
    size_t count = strspn(digits, "0123456789");

    if (count == 0 || count > MOST_COUNTRY_DIGITS || digits[count] != '\0')
        fields_refuse(section, "default_country", "must be a calling code, such as +86 or +44");
    return digits;
}

void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry)
{
    struct fields section;

    fields_open_child(&section, root, "messages");
    settings->default_country = read_country(&section);
    settings->concurrency =
        fields_int(&section, "concurrency", 1, QUEUE_MAX_CONCURRENCY, DEFAULT_CONCURRENCY);
    settings->retry = *retry;
    retry_read(&section, &settings->retry);
    fields_close(&section);

    settings->providers = providers_read_settings(root);
}

const struct provider *message_settings_provider(const struct message_settings *settings,
                                                 const char *tenant)
{
    LIST_EACH (struct provider, provider, &settings->providers) {
        if (provider_serves(provider, tenant))
            return provider;
    }
    return NULL;
}

const char *message_read_phone(const struct message_settings *settings, struct fields *fields,
                               const char *name)
{
    const char *typed = fields_text(fields, name, PHONE_MAX_TYPED_SIZE);
    const char *fault = NULL;

    if (typed == NULL)
        return NULL;

    const char *number = phone_normalize(fields->arena, typed, settings->default_country, &fault);

    if (number == NULL)
        fields_refuse(fields, name, "%s", fault);
    return number;
}
