/* settings.h - reads a server's settings from the file and the command line. Main thread only. */
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "base/os/command.h"
#include "base/os/log.h"
#include "core/node/node.h"
#include "transports/http/server.h"

/* The list ends with NULL. */
extern const struct feature *const features[];

/* These are the settings that belong to no feature. */
extern const struct setting server_settings[];

struct settings {
    struct slice json; /* the file; absent if there is none */
    enum log_level log_level;
    enum log_format log_format;
    struct engine_settings engine;
    struct http_settings http;
    struct list beanstalk;
    struct node node; /* the configured features point into it, so it must not move */
};

/* Reads the options `config`, `listen` and `store`, which are all optional. Prints any fault. */
enum exit_status settings_load(struct settings *settings, const struct invocation *call);

/* Does the same into `arena`, and prints nothing. settings_load must have accepted the options. */
MUST_USE enum rc settings_read(struct settings *settings, struct arena *arena,
                               const struct invocation *call, struct err *err);

#endif
