#include "cli/warnings.h"

#define SHORTEST_SAFE_SECRET 16

static void warn(struct list *warnings, const char *format, ...) PRINTF_LIKE(2);

static void warn(struct list *warnings, const char *format, ...)
{
    struct buf sentence = buf_in(warnings->arena);
    va_list args;

    va_start(args, format);
    buf_vprintf(&sentence, format, args);
    va_end(args);
    list_append(warnings, buf_text(&sentence));
}

static bool has_tenant(const struct list *tenants, const char *wanted)
{
    LIST_EACH (const char, tenant, tenants) {
        if (strcmp(tenant, wanted) == 0)
            return true;
    }
    return false;
}

static bool has_alerts_for(const struct settings *settings, const char *tenant)
{
    LIST_EACH (struct alert_destination, destination, &settings->alerts.destinations) {
        if (strcmp(destination->queue.tenant, tenant) == 0)
            return true;
    }
    return false;
}

static void check_provider(const struct settings *settings, const struct list *tenants,
                           const struct provider *provider, struct list *warnings)
{
    const char *alerted = provider->tenant == NULL ? DEFAULT_TENANT : provider->tenant;

    if (provider->type == &print_provider) {
        warn(warnings,
             "the provider \"%s\" only prints texts to standard output and sends nothing; set "
             "\"providers\" to send",
             provider->name);
    }
    if (provider->tenant != NULL && !has_tenant(tenants, provider->tenant)) {
        warn(warnings, "the provider %s is of the tenant %s, which no token has", provider->name,
             provider->tenant);
    }
    if (provider->hook_secret != NULL && strlen(provider->hook_secret) < SHORTEST_SAFE_SECRET)
        warn(warnings, "the hook_secret of the provider %s is short enough to guess",
             provider->name);
    if (provider->type->has_account && settings->alerts.destinations.count > 0 &&
        !has_alerts_for(settings, alerted)) {
        warn(warnings,
             "alerts about the provider %s go to the tenant %s, which has no entry in \"alerts\"",
             provider->name, alerted);
    }
}

static void check_queue(const struct list *tenants, const struct queue *queue,
                        struct list *warnings)
{
    if (!has_tenant(tenants, queue->tenant)) {
        warn(warnings, "the queue %s is of the tenant %s, which no token has", queue->name,
             queue->tenant);
    }
    if (queue->url != NULL && queue->signing_keys.count == 0) {
        warn(warnings,
             "the queue %s has no secret, so its endpoint cannot tell bida's requests from others",
             queue->name);
    }
}

static void check_feed(const struct list *tenants, const struct feed *feed, struct list *warnings)
{
    if (!has_tenant(tenants, feed->tenant))
        warn(warnings, "the push %s is of the tenant %s, which no token has", feed->name,
             feed->tenant);
    if (strlen(feed->secret) < SHORTEST_SAFE_SECRET)
        warn(warnings, "the secret of the push %s is short enough to guess", feed->name);
}

struct list settings_warnings(const struct settings *settings, struct arena *arena)
{
    struct list tenants = access_tenants(&settings->access, arena);
    struct list warnings = list_in(arena);
    bool is_exposed = !address_is_loopback(&settings->http.address);

    LIST_EACH (struct provider, provider, settings->messages.providers)
        check_provider(settings, &tenants, provider, &warnings);
    LIST_EACH (struct queue, queue, &settings->jobs.queues)
        check_queue(&tenants, queue, &warnings);
    LIST_EACH (struct feed, feed, &settings->tracking.feeds)
        check_feed(&tenants, feed, &warnings);
    LIST_EACH (struct source, source, &settings->sources) {
        if (!has_tenant(&tenants, source->caller.tenant))
            warn(&warnings, "the source %s is of the tenant %s, which no token has", source->name,
                 source->caller.tenant);
    }
    LIST_EACH (struct ledger, ledger, &settings->audit.ledgers) {
        if (!has_tenant(&tenants, ledger->tenant))
            warn(&warnings, "an audit's query is of the tenant %s, which no token has",
                 ledger->tenant);
    }
    LIST_EACH (const char, tenant, &tenants) {
        if (settings->alerts.destinations.count > 0 && !has_alerts_for(settings, tenant))
            warn(&warnings, "no entry in \"alerts\" has the tenant %s, so its alerts reach nobody",
                 tenant);
    }
    LIST_EACH (struct caller, caller, &settings->access.callers) {
        if (is_exposed && caller->token.size < SHORTEST_SAFE_SECRET)
            warn(&warnings, "the token of %s is short enough to guess",
                 log_quote(arena, caller->name));
    }
    return warnings;
}
