/* server.h - the HTTP listener. It runs on the event loop that it is given, and every function
 * here belongs to that loop's thread. */
#ifndef HTTP_SERVER_H
#define HTTP_SERVER_H

#include <uv.h>

#include "core/api/metrics.h"
#include "core/api/router.h"
#include "core/engine/engine.h"
#include "transports/http/settings.h"

struct http_server;

/* All of these must outlive the server. */
struct http_server_config {
    const struct http_settings *settings;
    const struct access *access;
    const struct router *router;
    struct engine *engine;
    uv_loop_t *loop;
};

/* Starts to listen. Requests are served while the loop runs. */
MUST_USE enum rc http_server_new(const struct http_server_config *config,
                                 struct http_server **server, struct err *err);

/* Such as http://127.0.0.1:8740, with the port that it really has. */
const char *http_server_url(const struct http_server *server);

struct metrics_source http_server_metrics(struct http_server *server);

/* Takes no more connections, and stops the loop once the requests under way have their replies. */
void http_server_drain(struct http_server *server);

/* Once the loop has stopped, or if it never ran. NULL is allowed. */
void http_server_free(struct http_server *server);

#endif
