/* SF Express's RoutePushService, in its JSON form. A push has up to ten new "routes", which are
 * events of any parcels. It has no signature, so only the secret in the URL authenticates it. */
#include "features/tracking/feeds/feed.h"

static void read_route(const struct push *push, struct slice route)
{
    struct pushed_event event = {
        .time = push_text(push, route, "/acceptTime"),
        .code = push_text(push, route, "/opCode"),
        .location = push_text(push, route, "/acceptAddress"),
        .description = push_text(push, route, "/remark"),
    };

    push_event(push, push_report(push, push_text(push, route, "/mailno")), event);
}

static enum rc read_push(const struct push *push)
{
    struct request *request = push->request;
    struct slice routes = json_find(request->arena, json_or_repaired(request->arena, request->body),
                                    "/Body/WaybillRoute");
    struct json_walk walk = json_walk(routes);

    if (json_kind(routes) == JSON_KIND_OBJECT) {
        read_route(push, routes);
    } else if (json_kind(routes) == JSON_KIND_ARRAY) {
        while (json_next(&walk))
            read_route(push, walk.value);
    } else {
        err_set(&request->op.err, RC_INVALID,
                "the push is not JSON with Body.WaybillRoute; choose the JSON format at SF");
    }
    return request->op.err.rc;
}

const struct feed_format sf_format = {
    .name = "sf",
    .ack_body = "{\"return_code\":\"0000\",\"return_msg\":\"成功\"}",
    .read = read_push,
};
