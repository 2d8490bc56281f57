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
    MAY_BLOCK = 1 << 7,
    MAY_UNBLOCK = 1 << 8,
    MAY_RETRY = 1 << 9,
    MAY_PAUSE = 1 << 10,
    MAY_EDIT = 1 << 11, /* templates and carriers */
    MAY_AUDIT = 1 << 12,
    MAY_ERASE = 1 << 13,
    MAY_MANAGE = 1 << 14,  /* to see secrets, and to give up money that is owed */
    MAY_OPERATE = 1 << 15, /* what concerns all tenants */
    MAY_UPLOAD = 1 << 16,

    /* These are parts of the ones above, for the staff. */
    MAY_ENTER = 1 << 17,          /* every role has it */
    MAY_READ_MARKETING = 1 << 18, /* campaigns, files, templates, usage and suppressions */
    MAY_CAMPAIGN = 1 << 19,
    MAY_EDIT_PROMOTIONS = 1 << 20,
    MAY_SUPPRESS = 1 << 21,
    MAY_LIFT = 1 << 22,
    MAY_COPY_MESSAGE = 1 << 23,
    MAY_RETRY_MESSAGE = 1 << 24,
    MAY_CANCEL_MESSAGE = 1 << 25,
};

/* Each of the first four may do all that the one before it may. The numbers are stored. */
enum role {
    ROLE_VIEWER,
    ROLE_APP,
    ROLE_ADMIN,
    ROLE_OPERATOR,
    ROLE_SUPPORT,
    ROLE_MARKETING,
    ROLE_COUNT,
};

extern const char *const role_names[ROLE_COUNT];

struct caller {
    const char *name;
    const char *tenant;
    enum role role;
    struct slice token;
    const char *sign_in; /* It names the sign-in of a person who has an account, or is NULL. */
};

struct request;
struct txn;

/* The feature of accounts provides this. */
struct sign_ins {
    _Atomic bool has_accounts;

    /* If the request has the cookie of a sign-in, this sets its caller or refuses it. It reads no
     * store, and runs on the transport's thread. */
    enum rc (*identify)(struct sign_ins *self, struct request *request);

    /* Refuses a caller whose sign-in has ended. Each of their requests does this first. */
    enum rc (*confirm)(struct txn *txn, const struct caller *caller, struct err *err);
};

struct access {
    struct sign_ins *sign_ins; /* may be NULL */
    struct list callers; /* if empty, only loopback is served, and without credentials until there
                            is an account */
};

/* Reads `tokens` from the settings. */
void access_read_settings(struct access *access, struct fields *settings);

/* Reads the `tenant` of an entry in the settings. */
const char *access_read_tenant(struct fields *entry);

#define SETTING_TENANT SETTING_TEXT(TENANT_MAX_SIZE, DEFAULT_TENANT)

extern const struct setting token_settings[];

/* Returns the default tenant and the tenants of the tokens, each name once. */
struct list access_tenants(const struct access *access, struct arena *arena);

/* Returns whether a caller needs no credentials. */
bool access_is_open(const struct access *access);

/* Finds the caller from an Authorization header, which may be NULL. */
MUST_USE enum rc access_identify(const struct access *access, const char *authorization,
                                 const struct caller **caller, struct err *err);

/* Returns whether the role has every one of these permissions. */
bool role_may(enum role role, unsigned permissions);

/* Returns whether `role` may do all that `other` may. */
bool role_includes(enum role role, enum role other);

bool caller_may(const struct caller *caller, enum permission permission);

/* Returns the name of the first role that has the permission, or NULL for FOR_ANYONE. */
const char *role_needed_for(enum permission permission);

/* An admin's credentials belong to a person, whereas an `app` token belongs to a program. */
static inline bool caller_is_named_admin(const struct caller *caller)
{
    return caller_may(caller, MAY_MANAGE) &&
           (caller->token.data != NULL || caller->sign_in != NULL);
}

/* A viewer sees phone numbers masked, and sees no texts or payloads. */
static inline bool caller_is_masked(const struct caller *caller)
{
    return !caller_may(caller, MAY_READ_PRIVATE);
}

#endif
