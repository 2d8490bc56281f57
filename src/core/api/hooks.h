/* hooks.h - POST /v1/hooks/{name}/{secret}, where vendors push with no token. Each feature adds its
 * own hooks before the server starts; after that, any thread. */
#ifndef CORE_API_HOOKS_H
#define CORE_API_HOOKS_H

#include "core/api/request.h"

struct hook {
    const char *name;
    const char *secret;
    bool takes_get; /* Its vendor puts everything in the query. */

    /* Works like a route's `read`, but the body and the query are as they were sent. `context`
     * becomes the context of the operation, and faults go to op.err. */
    void (*read)(struct request *request, const void *subject);
    const struct op_kind *kind;
    void *context;
    const void *subject;
};

/* This is the context of the routes. A reload replaces its list of struct hook as a whole. */
struct hook_table {
    const struct list *_Atomic hooks;
};

extern const struct route hook_routes[];

/* Reads a hook's secret from the settings. Returns NULL if it is absent. */
const char *hook_read_secret(struct fields *entry, const char *name);

#define SETTING_HOOK_SECRET SETTING_TEXT(200, NULL)

#endif
