#include "messages/settings.h"

#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/jobs/settings.h"
#include "messages/channels/phone.h"
#include "messages/cost/budget.h"
#include "messages/policy/opt_out_words.h"

#define MAX_COUNTRY_DIGITS 3

static struct setting_variant channel_at(size_t index)
{
    return (struct setting_variant){ NULL, channels[index]->concurrency };
}

static const struct setting cap_settings[] = {
    { "kind",
      "The kind of message that the cap counts. Without it, codes are counted apart from the "
      "rest.",
      SETTING_CHOICE(message_kind_names, WINDOW_COUNTER_ANY_KIND) },
    { "max", "The most that one phone may get in the window.", SETTING_INT(1, 1000, NO_DEFAULT) },
    { "per", "The length of the sliding window.", SETTING_DURATION(1, YEAR_MS, NO_DEFAULT) },
    { 0 },
};

static const struct setting section_settings[] = {
    { "default_country", "The calling code that bida gives to a phone number that has none.",
      SETTING_TEXT(PHONE_MAX_TYPED_SIZE, "+86") },
    { "concurrency",
      "How many messages each tenant may have in flight on a channel. For webhooks, this is the "
      "limit for each host.",
      SETTING_INT(1, QUEUE_MAX_CONCURRENCY, 64) },
    { "", "A channel may have its own concurrency.", SETTING_VARIANT(channel_at, CHANNEL_COUNT) },
    { "retry",
      "The retry policy of messages. Fields that it leaves out come from the top-level policy.",
      SETTING_RETRY },
    { "quiet_hours", "The hours of the day in which promotions wait, on every channel but inbox.",
      SETTING_SECTION(quiet_hours_settings) },
    { "caps", "The limits on how many SMS one phone may get.", SETTING_LIST(cap_settings) },
    { "timezone", "The time zone of the days and months in usage and budgets.",
      SETTING_OTHER("a time zone", "Asia/Shanghai if default_country is +86, or else UTC") },
    { "budgets", "The limits on what each tenant's SMS may cost.", SETTING_LIST(budget_settings) },
    { "opt_out_words", "A reply that is one of these words stops promotions to its sender.",
      SETTING_OTHER("a list of words", USUAL_OPT_OUT_WORDS) },
    { 0 },
};

const struct setting message_settings[] = {
    { "messages", "The settings that apply to all messages.", SETTING_SECTION(section_settings) },
    { "providers", "The providers that send messages, in order of preference.",
      SETTING_LIST(provider_settings) },
    { 0 },
};

static const char *read_country(struct fields *section)
{
    const char *typed = setting_text(section, "default_country");
    const char *digits = typed + strspn(typed, "+0");
    size_t count = strspn(digits, "0123456789");

    if (count == 0 || count > MAX_COUNTRY_DIGITS || digits[count] != '\0')
        fields_refuse(section, "default_country", "must be a calling code, such as +86 or +44");
    return digits;
}

static void read_cap(struct fields *entry, void *caps)
{
    struct cap *cap = arena_alloc(entry->arena, sizeof *cap);

    cap->category = setting_int(entry, "kind");
    cap->window.max = setting_int(entry, "max");
    cap->window.period_ms = setting_int(entry, "per");
    fields_require(entry, "max");
    fields_require(entry, "per");
    list_append(caps, cap);
}

static void read_concurrency(int64_t concurrency[CHANNEL_COUNT], struct fields *section)
{
    int64_t usual = setting_int(section, "concurrency");

    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        concurrency[id] = channels[id]->is_local ? 0 : usual;
        section->variant_settings = channels[id]->concurrency;
        if (channels[id]->concurrency != NULL)
            concurrency[id] = setting_int(section, channels[id]->concurrency->name);
    }
}

void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry, bool may_print, const char *public_url)
{
    struct fields section;

    fields_open_child(&section, root, "messages");
    settings->default_country = read_country(&section);
    read_concurrency(settings->concurrency, &section);
    settings->retry = *retry;
    retry_read(&section, &settings->retry);
    settings->quiet = quiet_hours_read(&section);
    settings->caps = list_in(root->arena);
    fields_each(&section, "caps", read_cap, &settings->caps);
    settings->timezone =
        text_or(zone_read(&section, "timezone"),
                text_is(settings->default_country, "86") ? "Asia/Shanghai" : "UTC");
    settings->budgets = budgets_read(&section);
    settings->opt_out_words = opt_out_words_read(&section);
    fields_close(&section);

    struct list *providers = arena_alloc(root->arena, sizeof *providers);

    *providers = providers_read_settings(root, may_print, public_url);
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
