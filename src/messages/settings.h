/* settings.h - what the settings say about messages and their providers.
 * Constant once read, but for the list of providers being replaced, so any thread. */
#ifndef MESSAGES_SETTINGS_H
#define MESSAGES_SETTINGS_H

#include "messages/policy/quiet_hours.h"
#include "messages/policy/window_counter.h"
#include "messages/providers/provider.h"

/* A limit on the texts that one phone gets. */
struct cap {
    int category; /* a message_kind, or WINDOW_COUNTER_ANY_KIND */
    struct window window;
};

struct message_settings {
    const char *default_country;        /* a calling code, as digits */
    int64_t concurrency[CHANNEL_COUNT]; /* sends in flight, for each tenant, and for webhooks to
                                           each host; 0 is no limit */
    struct retry_policy retry;
    struct quiet_hours quiet;
    struct list caps;
    const struct list *_Atomic providers;
};

/* Reads `messages` and `providers`. `retry` is the policy that messages start from.
 * `may_print` is as for providers_read_settings. */
void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry, bool may_print);

/* The providers that serve a tenant on a channel, in the order in which they are tried. */
struct list message_settings_providers(const struct message_settings *settings, struct arena *arena,
                                       const char *tenant, enum channel_id channel);

/* The provider of this name that the settings list, or NULL. `name` may be NULL. */
const struct provider *message_settings_provider(const struct message_settings *settings,
                                                 const char *name);

extern const struct setting message_settings[];

#endif
