/* server.h - the HTTP listener and its settings. It runs on the event loop that it is given, and
 * only that loop's thread may call these functions. */
#ifndef TRANSPORTS_HTTP_SERVER_H
#define TRANSPORTS_HTTP_SERVER_H

#include <uv.h>

#include "base/json/setting.h"
#include "base/net/address.h"
#include "core/api/metrics.h"
#include "core/api/router.h"
#include "core/engine/engine.h"

struct http_settings {
    struct address address;
    const char *tls_certificate; /* PEM; NULL for plain HTTP */
    const char *tls_key;
    bool has_public_address;
    struct address public_address;
    size_t max_body;
    size_t max_file;
    size_t max_connections;
    int64_t idle_ms;
};

/* Reads the addresses and `tls` from `root`, and the listener's own entries from `limits`. */
void http_settings_read(struct http_settings *settings, struct fields *root, struct fields *limits);

struct http_server;

/* All that it points to must outlive the server. */
struct http_server_config {
    const struct http_settings *settings;
    const struct access *access;
    const struct router *router;
    struct engine *engine;
    struct submitter *submitter;
    uv_loop_t *loop;
    bool is_public; /* It listens at the public address, and reads no `access`. */
};

/* Starts to listen. Requests are served while the loop runs. */
MUST_USE enum rc http_server_new(const struct http_server_config *config,
                                 struct http_server **server, struct err *err);

/* Returns a URL such as http://127.0.0.1:8740, with the port that the server really has. */
const char *http_server_url(const struct http_server *server);

/* This is the function of a metrics_source whose context is the server. Any thread may call it. */
void http_server_write_metrics(void *context, struct txn *txn, struct buf *out);

/* Accepts no more connections, and stops the loop once the open requests have their replies. */
void http_server_drain(struct http_server *server);

/* The loop must have stopped, or never have run. `server` may be NULL. */
void http_server_free(struct http_server *server);

#endif
