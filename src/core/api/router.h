/* router.h - finds a request's route, checks the caller's role and reads the input. Routes are
 * added before the server starts. After that, any thread may call it. */
#ifndef CORE_API_ROUTER_H
#define CORE_API_ROUTER_H

#include "base/map.h"
#include "core/api/request.h"

struct mounted_route {
    const struct route *route;
    void *context;
};

struct router {
    struct list routes;     /* of mounted_route; the first that matches wins */
    struct map by_resource; /* lists of those routes, by the first part of their paths */
};

void router_init(struct router *router, struct arena *arena);

/* `context` becomes the context of the routes' operations. */
void router_add(struct router *router, const struct route *routes, void *context);

/* Returns a router that has only the public routes. */
struct router router_public_part(const struct router *router);

/* Sets the route, the params and the operation's kind from the method and the path. This and the
 * functions below put any fault in op.err. */
MUST_USE enum rc router_match(const struct router *router, struct request *request);

/* Checks that the caller has the permission that the route needs. */
MUST_USE enum rc router_authorize(struct request *request);

/* Sets the operation's urgency, from the route and from whether the body is a list. */
void router_set_urgency(struct request *request);

/* Reads the query and the body. On RC_OK the operation is ready to submit or, if it has no kind,
 * has its reply already. */
MUST_USE enum rc router_read(struct request *request);

#endif
