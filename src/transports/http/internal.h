/* internal.h - what the files of this folder give each other. */
#ifndef HTTP_INTERNAL_H
#define HTTP_INTERNAL_H

#include <microhttpd.h>
#include <uv.h>

#include "core/api/router.h"

struct exchange;

/* admission.c: decides from its headers whether a request may come in. Any thread. */

/* NULL for each that is absent. */
struct admission_headers {
    const char *host;
    const char *origin;
    const char *authorization;
};

/* Finds the request's route and its caller, and checks that the one may use the other. Faults go
 * to op.err. */
MUST_USE enum rc admission_check(const struct router *router, const struct access *access,
                                 const struct admission_headers *headers, struct request *request);

/* disconnects.c: notices when the client of a long poll has gone. The HTTP library does not watch
 * a connection that is suspended, so its descriptor would be held until the wait ends. Only on the
 * listener's thread. Private to http/. */

struct disconnects {
    int epoll_fd;
    uv_poll_t poll;
};

void disconnects_init(struct disconnects *disconnects, uv_loop_t *loop);

/* The second is for after the loop has run once more. */
void disconnects_close(struct disconnects *disconnects);
void disconnects_fini(struct disconnects *disconnects);

/* Ends the wait of the exchange's operation if its client hangs up, until it is forgotten. */
void disconnects_watch(struct disconnects *disconnects, struct exchange *exchange);
void disconnects_forget(struct disconnects *disconnects, const struct exchange *exchange);

/* microhttpd.c: carries a request from libmicrohttpd into an exchange, and its reply back.
 * Main thread only. */

/* The library keeps a request's head, its index of that, and the reply's head in this much. */
#define MEMORY_PER_CONNECTION (32 * KIB)

/* For MHD_OPTION_UNESCAPE_CALLBACK. A path is decoded only after it is split, so that %2F can be
 * part of a name. */
size_t microhttpd_keep_escapes(void *context, struct MHD_Connection *connection, char *text);

/* Begins the exchange, and replies at once if its body is not wanted. */
enum MHD_Result microhttpd_read_headers(struct exchange *exchange,
                                        struct MHD_Connection *connection);

enum MHD_Result microhttpd_send_reply(struct exchange *exchange);

#endif
