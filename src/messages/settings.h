/* settings.h - the settings of messages and their providers. Any thread may read them. Only the
 * list of providers ever changes, and a reload replaces it as a whole. */
#ifndef MESSAGES_SETTINGS_H
#define MESSAGES_SETTINGS_H

#include "messages/policy/quiet_hours.h"
#include "messages/policy/window_counter.h"
#include "messages/providers/provider.h"

/* A cap limits how many messages one phone gets. */
struct cap {
    int category; /* It is a message_kind, or WINDOW_COUNTER_ANY_KIND. */
    struct window window;
};

struct message_settings {
    const char *default_country;        /* It is a calling code, as digits. */
    int64_t concurrency[CHANNEL_COUNT]; /* It applies to each tenant, or host. 0 is no limit. */
    struct retry_policy retry;
    struct quiet_hours quiet;
    struct list caps;
    const char *timezone;
    struct list budgets;
    struct map opt_out_words;
    const struct list *_Atomic providers;
};

/* Reads `messages` and `providers`. `retry` is the default retry policy, and the last two are as
 * for providers_read_settings. */
void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry, bool may_print,
                           const char *public_url);

/* Returns the providers that serve a tenant on a channel, in the order in which they are tried. */
struct list message_settings_providers(const struct message_settings *settings, struct arena *arena,
                                       const char *tenant, enum channel_id channel);

/* Returns the provider that has this name in the settings, or NULL. `name` may be NULL. */
const struct provider *message_settings_provider(const struct message_settings *settings,
                                                 const char *name);

extern const struct setting message_settings[];

#endif
