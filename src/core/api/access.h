/* access.h - who is calling: tokens, roles and tenants. It is constant once read. Any thread. */
#ifndef CORE_API_ACCESS_H
#define CORE_API_ACCESS_H

#include "base/json/setting.h"

#define DEFAULT_TENANT "default"
#define TENANT_MAX_SIZE 64

/* A role is a set of permissions. */
enum permission {
    FOR_ANYONE = 0, /* the route needs no token */
    MAY_READ = 1 << 0,
    MAY_READ_PRIVATE = 1 << 1, /* texts, payloads and whole phone numbers */
    MAY_POST = 1 << 2,         /* jobs, batches, parcels and records */
    MAY_SEND = 1 << 3,
    MAY_WORK = 1 << 4,
    MAY_CANCEL = 1 << 5,
    MAY_PAY = 1 << 6,
    MAY_BLOCK = 1 << 7, /* also to suppress a recipient */
    MAY_UNBLOCK = 1 << 8,
    MAY_RETRY = 1 << 9,
    MAY_PAUSE = 1 << 10,
    MAY_EDIT = 1 << 11, /* templates and carriers */
    MAY_AUDIT = 1 << 12,
    MAY_ERASE = 1 << 13,
    MAY_MANAGE = 1 << 14,  /* to see secrets, and to give up money that is owed */
    MAY_OPERATE = 1 << 15, /* what concerns all tenants */
    MAY_UPLOAD = 1 << 16,
};

enum role {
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
    struct list callers; /* if empty, no token is needed and only loopback is served */
};

/* Reads `tokens` from the settings. */
void access_read_settings(struct access *access, struct fields *settings);

/* Reads the `tenant` of an entry in the settings. */
const char *access_read_tenant(struct fields *entry);

#define SETTING_TENANT SETTING_TEXT(TENANT_MAX_SIZE, DEFAULT_TENANT)

extern const struct setting token_settings[];

/* Returns the default tenant and the tenants of the tokens, each name once. */
struct list access_tenants(const struct access *access, struct arena *arena);

/* Finds the caller from an Authorization header, which may be NULL. */
MUST_USE enum rc access_identify(const struct access *access, const char *authorization,
                                 const struct caller **caller, struct err *err);

bool caller_may(const struct caller *caller, enum permission permission);

/* Returns the name of the first role that has the permission, or NULL for FOR_ANYONE. */
const char *role_needed_for(enum permission permission);

/* An admin token belongs to a person, whereas an `app` token belongs to a program. */
static inline bool caller_has_admin_token(const struct caller *caller)
{
    return caller_may(caller, MAY_MANAGE) && caller->token.data != NULL;
}

/* A viewer sees phone numbers masked, and sees no texts or payloads. */
static inline bool caller_is_masked(const struct caller *caller)
{
    return !caller_may(caller, MAY_READ_PRIVATE);
}

#endif
