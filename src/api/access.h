/* access.h - who is calling: tokens, roles and tenants. Constant once read, so any thread. */
#ifndef API_ACCESS_H
#define API_ACCESS_H

#include "base/fields.h"

#define DEFAULT_TENANT "default"
#define TENANT_MAX_SIZE 64

/* Each role may do all that those before it may. */
enum role {
    ROLE_ANYONE, /* for routes that need no token */
    ROLE_VIEWER,
    ROLE_APP,
    ROLE_ADMIN,
    ROLE_OPERATOR,
    ROLE_COUNT,
};

extern const char *const role_names[ROLE_COUNT];

struct caller {
    const char *name;
    const char *tenant;
    enum role role;
    struct slice token;
};

struct access {
    struct list callers; /* empty: no token is needed, and only loopback is served */
};

/* Reads `tokens` from the settings. */
void access_read_settings(struct access *access, struct fields *settings);

/* Reads the `tenant` of an entry in the settings. */
const char *access_read_tenant(struct fields *entry, const char *fallback);

/* The names of the default tenant and of each token's, once each. */
struct list access_tenants(const struct access *access, struct arena *arena);

/* Finds the caller from an Authorization header, which may be NULL. */
MUST_USE enum rc access_identify(const struct access *access, const char *authorization,
                                 const struct caller **caller, struct err *err);

/* Such a token is a person's, where an `app` token is a program's. */
static inline bool caller_has_admin_token(const struct caller *caller)
{
    return caller->role >= ROLE_ADMIN && caller->token.data != NULL;
}

/* A viewer sees phones masked, and no texts or payloads. */
static inline bool caller_is_masked(const struct caller *caller)
{
    return caller->role < ROLE_APP;
}

#endif
