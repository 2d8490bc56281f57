/* server.h - the parts of a running server, which serve.c puts together and reload.c renews.
 * Main thread only. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "core/api/builtin_routes.h"
#include "server/control.h"
#include "server/settings.h"
#include "transports/beanstalk/server.h"
#include "transports/http/server.h"

struct server {
    struct arena *arena;
    struct invocation *call; /* it has the environment of the latest reload */
    struct settings settings;
    struct list reload_arenas; /* of each reload; work in flight may point into any of them */
    uv_loop_t loop;
    uv_timer_t stop_timer;
    int64_t stop_by_ms; /* by the steady clock */

    struct node *node; /* in `settings` */
    struct backups backups;
    struct list hooks;
    struct system system;
    struct http_server *http;
    struct beanstalk beanstalk;
    struct control control;
};

/* Makes the list of hooks anew, in `arena`. */
void server_add_hooks(struct server *server, struct arena *arena);

/* Reads the settings file again, and puts in force what can change while it runs. If it is not
 * valid, nothing changes. Either way the log says so. On success it sets `warnings`, a list of
 * texts. */
enum rc server_reload(struct server *server, char **environment, struct list *warnings,
                      struct err *err);

#endif
