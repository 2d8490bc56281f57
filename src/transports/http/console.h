/* console.h - serves the files of the web console and the OpenAPI file, which the build puts into
 * the program. They need no token, because they hold no data. Any thread. */
#ifndef TRANSPORTS_HTTP_CONSOLE_H
#define TRANSPORTS_HTTP_CONSOLE_H

#include "core/api/request.h"

struct console_file {
    const char *name; /* under console/, or "openapi.yaml" */
    struct slice contents;
};

/* The list ends with an empty entry. cmake/embed.cmake writes it. */
extern const struct console_file console_files[];

extern const struct route console_routes[];

#endif
