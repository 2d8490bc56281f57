/* server.h - the parts of a running server, which serve.c puts together and reload.c renews.
 * Main thread only. */
#ifndef CLI_SERVER_H
#define CLI_SERVER_H

#include "api/backup.h"
#include "api/system.h"
#include "audit/audits.h"
#include "batches/batches.h"
#include "beanstalk/server.h"
#include "cli/control.h"
#include "cli/settings.h"
#include "collectors/flusher.h"
#include "http/server.h"
#include "jobs/activity.h"
#include "packets/packets.h"
#include "sources/sources.h"
#include "tracking/tracking.h"

struct server {
    struct arena *arena;
    struct invocation *call; /* it has the environment of the latest reload */
    struct settings settings;
    struct list later_arenas; /* of each reload; work in flight may point into any of them */
    uv_loop_t loop;
    uv_timer_t stop_timer;
    int64_t stop_by_ms; /* by the steady clock */

    struct engine *engine;
    struct outbound *outbound;
    struct jobs *jobs;
    struct activity activity;
    struct alerts alerts;
    struct messages messages;
    struct batches batches;
    struct tracking tracking;
    struct packets packets;
    struct audits audits;
    struct collectors collectors;
    struct sources sources;
    struct backups backups;

    struct list hooks;
    struct router router;
    struct system system;
    struct http_server *http;
    struct beanstalk beanstalk;
    struct control control;
};

/* Reads the settings file again, and puts its tokens, providers and alerts in force. If it is not
 * valid, nothing changes. Either way the log says so. On success it sets `warnings`, a list of
 * texts. */
enum rc server_reload(struct server *server, char **environment, struct list *warnings,
                      struct err *err);

#endif
