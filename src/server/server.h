/* server.h - the parts of a running server, which serve.c starts and stops. Main thread only. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "core/api/builtin_routes.h"
#include "core/api/hooks.h"
#include "server/settings.h"
#include "server/watchdog.h"
#include "transports/beanstalk/server.h"

/* This is the socket through which `bida reload` reaches the server. It starts as zeros. */
struct control {
    const char *path; /* NULL unless it is open */
    int socket;
    uv_poll_t poll;
};

struct server {
    struct invocation *call; /* it has the environment of the latest reload */
    struct settings settings;
    struct list reload_arenas; /* all are kept, as work in flight may point into any of them */
    uv_loop_t loop;
    uv_timer_t stop_timer;
    int64_t stop_by_ms; /* by the steady clock */

    struct node *node; /* in `settings` */
    struct backups backups;
    struct hook_table hooks;
    struct system system;
    struct http_server *http;
    struct public_listener *public_listener; /* NULL without `public_listen` */
    struct beanstalk beanstalk;
    struct control control;
    struct watchdog watchdog;
};

/* Opens the store and adds the features. The server starts as zeros, apart from `call` and
 * `settings`. server_close must follow, even after a failure. */
MUST_USE enum rc server_open(struct server *server, struct err *err);

/* Starts the timers, the runners and the features' threads. */
MUST_USE enum rc server_start_work(struct server *server, struct err *err);

/* server_start_work calls this first. It does nothing unless the store has just been restored. */
MUST_USE enum rc server_secure_restored(struct server *server, struct err *err);

/* The first stops new work from starting. The second is then true while work in flight may end. */
void server_wind_down(struct server *server);
bool server_is_winding_down(const struct server *server);

/* Call it once no request can come any more. */
void server_close(struct server *server);

/* Builds the list of hooks again, in `arena`. */
void server_add_hooks(struct server *server, struct arena *arena);

/* Reads the settings file again, and applies the settings that can change while the server runs.
 * If the file is not valid, nothing changes. The outcome is logged either way. On success it sets
 * `warnings` to a list of strings. */
enum rc server_reload(struct server *server, char **environment, struct list *warnings,
                      struct err *err);

/* Only the server's own user and root can use the socket. One that a crash has left is replaced. */
MUST_USE enum rc control_open(struct server *server, const char *path, struct err *err);
void control_close(struct control *control);

#endif
