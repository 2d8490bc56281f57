#include "core/api/router.h"

#include "base/text/text.h"

#define VERSION "/v1"
#define PATH_EXCERPT_SIZE 100

void router_init(struct router *router, struct arena *arena)
{
    router->routes = list_in(arena);
    router->by_resource = map_in(arena);
}

/* Returns the first part of a path or a pattern, after any version: "/queues" or "/metrics". */
static struct slice resource_of(const char *path)
{
    const char *start = text_starts_with(path, VERSION "/") ? path + strlen(VERSION) : path;

    return (struct slice){ start, *start == '\0' ? 0 : 1 + strcspn(start + 1, "/") };
}

static void mount(struct router *router, struct mounted_route *mounted)
{
    struct arena *arena = router->routes.arena;
    struct slice resource = resource_of(mounted->route->path);
    struct list *routes = map_get(&router->by_resource, resource);

    REQUIRE(memchr(resource.data, '{', resource.size) == NULL);
    if (routes == NULL) {
        routes = arena_alloc(arena, sizeof *routes);
        *routes = list_in(arena);
        map_put(&router->by_resource, resource, routes);
    }
    list_append(routes, mounted);
    list_append(&router->routes, mounted);
}

void router_add(struct router *router, const struct route *routes, void *context)
{
    for (const struct route *route = routes; route->path != NULL; route++) {
        struct mounted_route *mounted = arena_alloc(router->routes.arena, sizeof *mounted);

        *mounted = (struct mounted_route){ route, context };
        mount(router, mounted);
    }
}

struct router router_public_part(const struct router *router)
{
    struct router part;

    router_init(&part, router->routes.arena);
    LIST_EACH (struct mounted_route, mounted, &router->routes) {
        if (mounted->route->is_public)
            mount(&part, mounted);
    }
    return part;
}

/* Fills `parts` with the pieces of the path that match the pattern's {names}. */
static bool path_matches(const char *pattern, const char *path, struct slice *parts)
{
    while (*pattern != '\0') {
        if (*pattern == '{') {
            *parts = (struct slice){ path, strcspn(path, "/") };
            if (parts->size == 0)
                return false;
            path += parts++->size;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static enum rc refuse_path(struct request *request, struct buf *allowed)
{
    const char *path = text_excerpt(request->arena, slice_of(request->path), PATH_EXCERPT_SIZE);

    if (allowed->size == 0)
        return err_set(&request->op.err, RC_NOT_FOUND, "there is no route %s", path);

    request->allowed_methods = buf_text(allowed);
    return err_set(&request->op.err, RC_WRONG_METHOD, "%s allows only %s", path, buf_text(allowed));
}

enum rc router_match(const struct router *router, struct request *request)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    const struct list *routes = map_get(&router->by_resource, resource_of(request->path));
    struct buf allowed = buf_in(request->arena);

    if (routes == NULL)
        return refuse_path(request, &allowed);

    LIST_EACH (struct mounted_route, mounted, routes) {
        const struct route *route = mounted->route;
        struct slice parts[REQUEST_MAX_PARAMS] = { 0 };

        if (!path_matches(route->path, request->path, parts))
            continue;

        if (strcmp(route->method, method) == 0) {
            for (size_t i = 0; i < REQUEST_MAX_PARAMS; i++)
                request->params[i] = text_percent_decode(request->arena, parts[i]);
            request->route = route;
            request->reply_type = route->content_type;
            request->work = route->work;
            request->op.kind = route->kind;
            request->op.context = mounted->context;
            return RC_OK;
        }
        if (strstr(buf_text(&allowed), route->method) == NULL)
            buf_printf(&allowed, "%s%s", allowed.size == 0 ? "" : ", ", route->method);
    }
    return refuse_path(request, &allowed);
}

enum rc router_authorize(struct request *request)
{
    const struct caller *caller = request->caller;

    if (caller_may(caller, request->route->needs))
        return RC_OK;
    return err_set(&request->op.err, RC_FORBIDDEN,
                   "this needs the role %s, and \"%s\" has the role %s",
                   role_needed_for(request->route->needs), caller->name, role_names[caller->role]);
}

void router_set_urgency(struct request *request)
{
    const struct route *route = request->route;
    struct slice body = text_trim(request->body);
    bool is_list = route->takes_items && body.size > 0 && body.data[0] == '[';

    request->op.urgency =
        is_list && route->urgency != URGENCY_VITAL ? URGENCY_BULK : route->urgency;
}

static enum rc check_body(struct request *request)
{
    struct err *err = &request->op.err;

    if (request->query.data != NULL)
        return err_set(err, RC_INVALID, "send the fields in a JSON body, not in the query string");
    if (request->body.size == 0) {
        request->body = slice_of("{}");
        return RC_OK;
    }

    struct slice repaired =
        request->route->repairs_utf8 ? json_or_repaired(request->arena, request->body) : NO_SLICE;

    if (repaired.data != NULL)
        request->body = repaired;
    if (json_check(request->body, &request->body, err) != RC_OK)
        return err_wrap(err, "the body");
    return RC_OK;
}

enum rc router_read(struct request *request)
{
    const struct route *route = request->route;
    struct slice object = request->query;
    struct fields fields;

    if (route->takes_raw_body) {
        object = NO_SLICE;
    } else if (strcmp(route->method, "GET") != 0 && !route->takes_file) {
        if (check_body(request) != RC_OK)
            return request->op.err.rc;
        object = route->takes_items ? NO_SLICE : request->body;
    }

    fields_open(&fields, request->arena, object, "", &request->op.err);
    if (route->read != NULL)
        route->read(request, &fields);
    return fields_close(&fields);
}
