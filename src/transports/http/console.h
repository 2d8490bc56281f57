/* console.h - serves the files of the web console, which the build puts into the program. They need
 * no token, as they hold no data: the console gets all of that from the API. Any thread. */
#ifndef HTTP_CONSOLE_H
#define HTTP_CONSOLE_H

#include "core/api/request.h"

struct console_file {
    const char *name; /* under console/ */
    struct slice contents;
};

/* Ends with an empty entry. cmake/embed.cmake writes it. */
extern const struct console_file console_files[];

extern const struct route console_routes[];

#endif
