#include "messages/providers/provider.h"

#include "base/text/text.h"
#include "core/api/hooks.h"
#include "messages/cost/prices.h"
#include "messages/cost/segments.h"

#define DEFAULT_TIMEOUT_MS (10 * SECOND_MS)

#define LIST(name) &name##_provider,

static const struct provider_type *const types[] = { PROVIDER_TYPES(LIST) };

static struct setting_variant type_at(size_t index)
{
    const struct provider_type *type = types[index];

    return (struct setting_variant){ type->is_internal ? NULL : type->name, type->settings };
}

const struct setting provider_settings[] = {
    { "type", "The vendor or protocol to send through.",
      SETTING_VARIANT(type_at, COUNT_OF(types)) },
    { "name",
      "The provider's name in attempts, templates, hooks and the log. The default is its type.",
      SETTING_TEXT(PROVIDER_NAME_MAX_SIZE, NULL) },
    { "tenant", "The only tenant that the provider serves. Without it, the provider serves all.",
      SETTING_TEXT(TENANT_MAX_SIZE, NULL) },
    { "timeout", "How long one send may take.",
      SETTING_DURATION(1, 10 * MINUTE_MS, DEFAULT_TIMEOUT_MS) },
    { "rate",
      "How many sends may start each second, over all nodes. Without it, there is no limit.",
      SETTING_RATE },
    { "burst",
      "How many sends may start together after a quiet time. The default is a tenth of the rate, "
      "and at least 1.",
      SETTING_BURST },
    { "breaker", "The rules for an outage of the provider.", SETTING_SECTION(breaker_settings) },
    { "hook_secret", "The secret in the URL for receipts and replies, which it turns on.",
      SETTING_HOOK_SECRET },
    { "ask_after",
      "How long bida waits before it asks the vendor about a send with an unknown outcome.",
      SETTING_DURATION(1, MINUTE_MS, 3 * SECOND_MS) },
    { "price_per_1000", "What a thousand segments of SMS cost, in fen.",
      SETTING_INT(0, PRICE_MAX, NO_DEFAULT),
      .values = "a number, or one for each prefix and a default" },
    { "signature",
      "The signature that stands in 【】 before each mainland SMS, and counts towards its "
      "segments. "
      "The default is the provider's sign_name.",
      SETTING_PROVIDER_TEXT(NULL) },
    { 0 },
};

static const char *read_name(struct fields *entry, const char *fallback, const struct list *earlier)
{
    const char *name = text_or(setting_text(entry, "name"), fallback);

    if (!text_is_name(name, PROVIDER_NAME_MAX_SIZE, "-_."))
        fields_refuse(entry, "name", "may contain only ASCII letters, digits and - _ .");
    LIST_EACH (struct provider, other, earlier) {
        if (strcmp(other->name, name) == 0)
            fields_refuse(entry, "name", "is already used by another provider");
    }
    return name;
}

static struct destination destination_of(struct arena *arena, const struct provider *provider)
{
    return (struct destination){
        .name = provider->name,
        .kind = "provider",
        .label = provider->name,
        .subject = arena_printf(arena, "providers/%s", provider->name),
        .tenant = provider->tenant,
    };
}

static struct provider *new_implicit_provider(struct arena *arena, const struct provider_type *type)
{
    struct provider *provider = arena_alloc(arena, sizeof *provider);

    *provider = (struct provider){
        .name = type->name,
        .type = type,
        .channels = 1U << type->channel,
        .is_default = type->is_default,
        .receivers_breaker = BREAKER_DEFAULT,
        .timeout_ms = DEFAULT_TIMEOUT_MS,
    };
    return provider;
}

static const struct provider *implicit_printer(struct arena *arena)
{
    struct provider *provider = new_implicit_provider(arena, &print_provider);

    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++)
        provider->channels |= channels[id]->label != NULL ? 1U << id : 0;
    provider->destination = destination_of(arena, provider);
    return provider;
}

struct reading {
    struct list providers;
    const char *public_url;
};

static void read_provider(struct fields *entry, void *context)
{
    struct reading *reading = context;
    struct list *providers = &reading->providers;
    struct provider *provider = arena_zalloc(entry->arena, sizeof *provider);
    const struct provider_type *type = types[setting_choose_variant(entry, "type")];

    provider->type = type;
    provider->name = read_name(entry, type->name, providers);
    provider->tenant = access_read_tenant(entry);
    provider->channels = 1U << type->channel;
    provider->secrets = list_in(entry->arena);
    provider->public_url = reading->public_url;
    provider->timeout_ms = setting_int(entry, "timeout");
    provider->destination = destination_of(entry->arena, provider);
    provider->destination.rate = rate_read(entry);
    if (type->has_account)
        provider->destination.breaker = breaker_read(entry, true);
    else if (channels[type->channel]->has_receivers)
        provider->receivers_breaker = breaker_read(entry, false);
    if (type->read_push != NULL)
        provider->hook_secret = hook_read_secret(entry, "hook_secret");
    if (provider->hook_secret != NULL)
        list_append(&provider->secrets, provider->hook_secret);
    if (type->compose_query != NULL)
        provider->ask_after_ms = setting_int(entry, "ask_after");
    if (type->read_settings != NULL)
        provider->details = type->read_settings(entry, provider);
    if (provider_bills_segments(provider)) {
        provider->prices = prices_read(entry);
        provider->signature = text_or(setting_text(entry, "signature"), provider->signature);
    }
    list_append(providers, provider);
}

struct list providers_read_settings(struct fields *root, bool may_print, const char *public_url)
{
    struct reading reading = { list_in(root->arena), public_url };

    fields_each(root, "providers", read_provider, &reading);

    struct list providers = reading.providers;

    if (may_print && !fields_has(root, "providers") && !fields_is_null(root, "providers"))
        list_append(&providers, implicit_printer(root->arena));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i]->is_default)
            list_append(&providers, new_implicit_provider(root->arena, types[i]));
    }
    return providers;
}

bool provider_takes_templates(const struct provider *provider)
{
    if (provider->type->takes_only_text)
        return false;
    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        if (provider_has_channel(provider, id) && channels[id]->has_vendor_templates)
            return true;
    }
    return false;
}

bool provider_reaches(const struct provider *provider, const char *recipient)
{
    return !provider->type->is_mainland_only || text_starts_with(recipient, MAINLAND_PREFIX);
}

const char *provider_extras_fault(struct arena *arena, const struct provider *provider,
                                  const struct message *message)
{
    if (message->extras == NULL || provider->type->extras_fault == NULL)
        return NULL;

    struct extras extras = extras_parse(arena, message->extras);

    return provider->type->extras_fault(arena, provider, &extras);
}

bool provider_can_send(struct arena *arena, const struct provider *provider,
                       const struct message *message, const struct template *template)
{
    if (message->only_provider != NULL && !text_is(message->only_provider, provider->name))
        return false;
    if (provider_extras_fault(arena, provider, message) != NULL)
        return false;
    if (!channel_of(message)->has_vendor_templates)
        return true;
    if (provider_may_misread_number(provider, message->recipient) ||
        !provider_reaches(provider, message->recipient))
        return false;
    if (message->body != NULL && !provider->type->needs_template)
        return true;
    return !provider->type->takes_only_text &&
           template_vendor_id(arena, template, provider->name) != NULL;
}

bool provider_bills_segments(const struct provider *provider)
{
    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        if (provider_has_channel(provider, id) && channels[id]->has_segments)
            return true;
    }
    return false;
}

int64_t provider_count_segments(struct arena *arena, const struct provider *provider,
                                const struct message *message)
{
    if (!channel_of(message)->has_segments)
        return 0;
    return segments_for(arena, message->recipient, message->body, provider->signature);
}
