#include "messages/providers/provider.h"

#include "base/text.h"

#define PROVIDER_NAME_MAX_SIZE 64
#define DEFAULT_TIMEOUT_MS (10 * SECOND_MS)
#define LONGEST_TIMEOUT_MS (10 * MINUTE_MS)

static const struct provider_type *const types[] = {
    &http_provider,
    &print_provider,
};

static const struct provider default_provider = {
    .name = "print",
    .type = &print_provider,
    .timeout_ms = DEFAULT_TIMEOUT_MS,
};

static const struct provider_type *read_type(struct fields *entry)
{
    const char *names[COUNT_OF(types)];

    for (size_t i = 0; i < COUNT_OF(types); i++)
        names[i] = types[i]->name;

    /* Without a type every other field is unknown, and that would be the wrong complaint. */
    if (!fields_has(entry, "type")) {
        fields_refuse(entry, "type", "is required: one of %s",
                      text_join(entry->arena, names, COUNT_OF(names)));
    }
    return types[fields_choice(entry, "type", names, COUNT_OF(names), 0)];
}

static void read_provider(struct fields *entry, void *context)
{
    struct list *providers = context;
    struct provider *provider = arena_zalloc(entry->arena, sizeof *provider);

    provider->type = read_type(entry);
    provider->name = fields_text(entry, "name", PROVIDER_NAME_MAX_SIZE);
    if (provider->name == NULL)
        provider->name = provider->type->name;
    if (!text_is_name(provider->name, PROVIDER_NAME_MAX_SIZE, "-_."))
        fields_refuse(entry, "name", "may hold only ASCII letters, digits and - _ .");
    LIST_EACH (struct provider, other, providers) {
        if (strcmp(other->name, provider->name) == 0)
            fields_refuse(entry, "name", "must differ from that of each earlier provider");
    }

    provider->tenant = access_read_tenant(entry, NULL);
    provider->timeout_ms =
        fields_duration(entry, "timeout", 1, LONGEST_TIMEOUT_MS, DEFAULT_TIMEOUT_MS);
    if (provider->type->read_settings != NULL)
        provider->details = provider->type->read_settings(entry);
    list_append(providers, provider);
}

struct list providers_read_settings(struct fields *root)
{
    struct list providers = list_in(root->arena);

    fields_each(root, "providers", read_provider, &providers);
    if (providers.count == 0)
        list_append(&providers, &default_provider);
    return providers;
}
