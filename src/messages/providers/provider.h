/* provider.h - who carries a message. To add a type, write one file and add it to the table in
 * provider.c. A provider is constant once read, so any thread. */
#ifndef MESSAGES_PROVIDERS_PROVIDER_H
#define MESSAGES_PROVIDERS_PROVIDER_H

#include "jobs/lane.h"

struct provider {
    const char *name;
    const char *tenant; /* NULL: it serves every tenant */
    const struct provider_type *type;
    int64_t timeout_ms;
    const void *details; /* the type's own settings */
};

/* The subject of an attempt at a message; all of it is in the attempt's arena or constant. */
struct outgoing {
    const struct provider *provider;
    int64_t id;
    const char *to;
    const char *national_to;
    const char *text;
};

struct provider_type {
    const char *name;

    /* Reads the type's own settings and returns them, in the entry's arena. May be NULL. */
    const void *(*read_settings)(struct fields *entry);

    /* As `begin` in lane.h. */
    void (*send)(struct attempt *attempt);
};

extern const struct provider_type http_provider;
extern const struct provider_type print_provider;

/* Reads `providers`. With none set, the list has one of the type `print`. */
struct list providers_read_settings(struct fields *root);

static inline bool provider_serves(const struct provider *provider, const char *tenant)
{
    return provider->tenant == NULL || strcmp(provider->tenant, tenant) == 0;
}

#endif
