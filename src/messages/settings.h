/* settings.h - what the settings say about messages and their providers.
 * Constant once read, so any thread. */
#ifndef MESSAGES_SETTINGS_H
#define MESSAGES_SETTINGS_H

#include "messages/providers/provider.h"

struct message_settings {
    const char *default_country; /* a calling code, as digits */
    int64_t concurrency;         /* sends in flight, for each tenant */
    struct retry_policy retry;
    struct list providers; /* never empty */
};

/* Reads `messages` and `providers`. `retry` is the policy that messages start from. */
void message_settings_read(struct message_settings *settings, struct fields *root,
                           const struct retry_policy *retry);

/* The provider that sends a tenant's texts, or NULL. */
const struct provider *message_settings_provider(const struct message_settings *settings,
                                                 const char *tenant);

/* Reads a phone number as E.164. NULL if the field is absent or refused. */
const char *message_read_phone(const struct message_settings *settings, struct fields *fields,
                               const char *name);

#endif
