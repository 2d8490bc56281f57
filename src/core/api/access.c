#include "core/api/access.h"

#include <strings.h>

#include "base/crypto.h"
#include "base/map.h"
#include "base/text/text.h"

#define BEARER "Bearer "

const char *const role_names[ROLE_COUNT] = {
    [ROLE_VIEWER] = "viewer",     [ROLE_APP] = "app",         [ROLE_ADMIN] = "admin",
    [ROLE_OPERATOR] = "operator", [ROLE_SUPPORT] = "support", [ROLE_MARKETING] = "marketing",
};

#define VIEWER_PERMISSIONS (MAY_ENTER | MAY_READ | MAY_READ_MARKETING)
#define APP_PERMISSIONS                                                                    \
    (VIEWER_PERMISSIONS | MAY_READ_PRIVATE | MAY_POST | MAY_SEND | MAY_WORK | MAY_CANCEL | \
     MAY_PAY | MAY_BLOCK | MAY_UPLOAD | MAY_CAMPAIGN | MAY_SUPPRESS | MAY_COPY_MESSAGE |   \
     MAY_CANCEL_MESSAGE)
#define ADMIN_PERMISSIONS                                                                       \
    (APP_PERMISSIONS | MAY_UNBLOCK | MAY_RETRY | MAY_PAUSE | MAY_EDIT | MAY_AUDIT | MAY_ERASE | \
     MAY_MANAGE | MAY_EDIT_PROMOTIONS | MAY_LIFT | MAY_RETRY_MESSAGE)

static const unsigned role_permissions[ROLE_COUNT] = {
    [ROLE_VIEWER] = VIEWER_PERMISSIONS,
    [ROLE_APP] = APP_PERMISSIONS,
    [ROLE_ADMIN] = ADMIN_PERMISSIONS,
    [ROLE_OPERATOR] = ADMIN_PERMISSIONS | MAY_OPERATE,
    [ROLE_SUPPORT] = VIEWER_PERMISSIONS | MAY_READ_PRIVATE | MAY_SUPPRESS | MAY_LIFT |
                     MAY_COPY_MESSAGE | MAY_RETRY_MESSAGE | MAY_CANCEL_MESSAGE,
    [ROLE_MARKETING] = MAY_ENTER | MAY_READ_MARKETING | MAY_READ_PRIVATE | MAY_UPLOAD |
                       MAY_CAMPAIGN | MAY_EDIT_PROMOTIONS | MAY_SUPPRESS,
};

static const struct caller local_caller = {
    .name = "local",
    .tenant = DEFAULT_TENANT,
    .role = ROLE_OPERATOR,
};

bool role_may(enum role role, unsigned permissions)
{
    return (role_permissions[role] & permissions) == permissions;
}

bool role_includes(enum role role, enum role other)
{
    return role_may(role, role_permissions[other]);
}

bool caller_may(const struct caller *caller, enum permission permission)
{
    return role_may(caller->role, permission);
}

const char *role_needed_for(enum permission permission)
{
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        if ((role_permissions[role] & permission) != 0)
            return role_names[role];
    }
    return NULL;
}

const struct setting token_settings[] = {
    { "name", "The name under which the caller appears in the records of who did what.",
      SETTING_TEXT(100, NULL) },
    { "token", "The secret that the caller sends after Bearer in the Authorization header.",
      SETTING_TEXT(512, NULL) },
    { "role", "The role decides what the caller may do.", SETTING_CHOICE(role_names, ROLE_APP) },
    { "tenant", "The caller sees only the work of this tenant.", SETTING_TENANT },
    { 0 },
};

const char *access_read_tenant(struct fields *entry)
{
    const char *tenant = setting_text(entry, "tenant");

    if (tenant != NULL && !text_is_name(tenant, TENANT_MAX_SIZE, "-_."))
        fields_refuse(entry, "tenant", "may contain only ASCII letters, digits and - _ .");
    return tenant;
}

static void read_token(struct fields *entry, void *context)
{
    struct access *access = context;
    struct caller *caller = arena_zalloc(entry->arena, sizeof *caller);

    caller->name = setting_text(entry, "name");
    caller->token = slice_of(setting_text(entry, "token"));
    caller->role = setting_int(entry, "role");
    caller->tenant = access_read_tenant(entry);
    fields_require(entry, "name");
    fields_require(entry, "token");

    if (caller->token.data != NULL && strpbrk(caller->token.data, " \t\r\n") != NULL)
        fields_refuse(entry, "token", "must not contain a space or a line break");
    LIST_EACH (struct caller, other, &access->callers) {
        if (slice_equal(other->token, caller->token))
            fields_refuse(entry, "token", "is the same as that of \"%s\"", other->name);
    }
    list_append(&access->callers, caller);
}

void access_read_settings(struct access *access, struct fields *settings)
{
    access->callers = list_in(settings->arena);
    fields_each(settings, "tokens", read_token, access);
}

struct list access_tenants(const struct access *access, struct arena *arena)
{
    struct list tenants = list_of(arena, DEFAULT_TENANT);
    struct map seen = map_in(arena);

    map_put(&seen, slice_of(DEFAULT_TENANT), &local_caller);
    LIST_EACH (struct caller, caller, &access->callers) {
        if (map_get(&seen, slice_of(caller->tenant)) == NULL)
            list_append(&tenants, caller->tenant);
        map_put(&seen, slice_of(caller->tenant), caller);
    }
    return tenants;
}

bool access_is_open(const struct access *access)
{
    return access->callers.count == 0 &&
           (access->sign_ins == NULL || !access->sign_ins->has_accounts);
}

enum rc access_identify(const struct access *access, const char *authorization,
                        const struct caller **caller, struct err *err)
{
    if (access_is_open(access)) {
        *caller = &local_caller;
        return RC_OK;
    }
    if (authorization == NULL || strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
        return err_set(err, RC_UNAUTHORIZED,
                       "sign in, or send a token, as \"Authorization: Bearer TOKEN\"");

    const char *token = authorization + strlen(BEARER);

    token += strspn(token, " ");
    LIST_EACH (struct caller, known, &access->callers) {
        if (crypto_equal(known->token, slice_of(token))) {
            *caller = known;
            return RC_OK;
        }
    }
    return err_set(err, RC_UNAUTHORIZED, "the token is not valid on this server");
}
