#include "messages/settings.h"
#include "messages/channels/phone.h"

#include "base/text/text.h"
#include "core/jobs/settings.h"

#define DEFAULT_COUNTRY "86"
#define MOST_COUNTRY_DIGITS 3

#define DEFAULT_CONCURRENCY 64

#define HIGHEST_CAP 1000
#define LONGEST_CAP_PERIOD_MS YEAR_MS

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

static void read_cap(struct fields *entry, void *caps)
{
    struct cap *cap = arena_alloc(entry->arena, sizeof *cap);

    cap->sort =
        fields_choice(entry, "kind", message_kind_names, KIND_COUNT, WINDOW_COUNTER_ANY_KIND);
    cap->window.most = fields_int(entry, "max", 1, HIGHEST_CAP, 1);
    cap->window.period_ms = fields_duration(entry, "per", 1, LONGEST_CAP_PERIOD_MS, 1);
    fields_require(entry, "max");
    fields_require(entry, "per");
    list_append(caps, cap);
}

static void read_concurrency(int64_t concurrency[CHANNEL_COUNT], struct fields *section)
{
    int64_t usual =
        fields_int(section, "concurrency", 1, QUEUE_MAX_CONCURRENCY, DEFAULT_CONCURRENCY);

    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        concurrency[id] = channels[id]->is_local ? 0 : usual;
        if (channels[id]->read_concurrency != NULL)
            concurrency[id] = channels[id]->read_concurrency(section);
    }
}

void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry, bool may_print)
{
    struct fields section;

    fields_open_child(&section, root, "messages");
    settings->default_country = read_country(&section);
    read_concurrency(settings->concurrency, &section);
    settings->retry = *retry;
    retry_read(&section, &settings->retry);
    settings->quiet = quiet_read(&section);
    settings->caps = list_in(root->arena);
    fields_each(&section, "caps", read_cap, &settings->caps);
    fields_close(&section);

    struct list *providers = arena_alloc(root->arena, sizeof *providers);

    *providers = providers_read_settings(root, may_print);
    settings->providers = providers;
}

struct list message_settings_providers(const struct message_settings *settings, struct arena *arena,
                                       const char *tenant, enum channel_id channel)
{
    struct list serving = list_in(arena);

    LIST_EACH (struct provider, provider, settings->providers) {
        if (provider_serves(provider, tenant) && provider_has_channel(provider, channel) &&
            (!provider->is_default || serving.count == 0))
            list_append(&serving, provider);
    }
    return serving;
}

const struct provider *message_settings_provider(const struct message_settings *settings,
                                                 const char *name)
{
    LIST_EACH (struct provider, provider, settings->providers) {
        if (!provider->is_default && text_is(name, provider->name))
            return provider;
    }
    return NULL;
}
