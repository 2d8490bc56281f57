/* hooks.h - POST /v1/hooks/{name}/{secret}, where vendors push with no token. Each feature adds its
 * own hooks before the server starts; after that, any thread. */
#ifndef API_HOOKS_H
#define API_HOOKS_H

#include "core/api/request.h"

struct hook {
    const char *name;
    const char *secret;

    /* As a route's, but the body and the query are as they were sent. `context` becomes the
     * operation's, and faults go to its `err`. */
    void (*read)(struct request *request, const void *subject);
    const struct op_kind *kind;
    void *context;
    const void *subject;
};

/* Their context is a list of struct hook. */
extern const struct route hook_routes[];

/* Reads a hook's secret from the settings. NULL if it is absent. */
const char *hook_read_secret(struct fields *entry, const char *name);

#define SETTING_HOOK_SECRET SETTING_TEXT(200, NULL)

#endif
