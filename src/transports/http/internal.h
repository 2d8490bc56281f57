/* internal.h - what the files of the HTTP listener share. Only the thread of the listener's
 * loop may call it. */
#ifndef TRANSPORTS_HTTP_INTERNAL_H
#define TRANSPORTS_HTTP_INTERNAL_H

#include <microhttpd.h>

#include "base/os/thread.h"
#include "transports/http/server.h"

/* admission.c decides from a request's headers whether the request may come in. */

/* A header that is absent is NULL. */
struct admission_headers {
    const char *host;
    const char *origin;
    const char *authorization;
};

/* Finds the request's route and its caller, and checks that the caller may use the route. A fault
 * goes to op.err. */
MUST_USE enum rc admission_check(const struct http_server_config *config,
                                 const struct admission_headers *headers, struct request *request);

/* exchange.c handles one request and its reply, and knows nothing of the HTTP library. */

#define STATUS_CLASSES 6
#define MOST_REPLY_HEADERS 8

/* All the exchanges of one listener share this. */
struct listener {
    struct http_server_config config;
    struct mailbox answers; /* receives each exchange that the engine has answered */

    size_t open_count;      /* exchanges */
    size_t submitted_count; /* of those, the ones that the engine has */
    size_t body_bytes;
    bool is_stopping;

    /* These two are read by /metrics, on another thread. */
    _Atomic size_t connection_count;
    _Atomic int64_t replies[STATUS_CLASSES];
};

enum exchange_stage {
    EXCHANGE_ARRIVING,
    EXCHANGE_PARKED, /* in these three, the engine has the request */
    EXCHANGE_SUSPENDED,
    EXCHANGE_ORPHANED, /* its connection has gone */
    EXCHANGE_ANSWERED,
};

struct exchange {
    struct listener *listener;
    struct request *request;
    void *connection; /* the library's */
    int socket;
    struct buf body;
    size_t body_bytes; /* its part of the listener's */
    size_t received;
    bool is_excess; /* its connection is one past the limit */
    bool may_wait;  /* as a long poll does */
    enum exchange_stage stage;
    int64_t parked_until_ms;
    struct mailbox_item answer;
};

struct reply {
    unsigned status;
    struct slice body; /* lives as long as the exchange */
    int fd;            /* if not -1, a file that is the body, for the sender to close */
    struct text_pair headers[MOST_REPLY_HEADERS];
    size_t header_count;
};

/* It copies the method and the path, because an exchange may outlive its connection. */
struct exchange *exchange_new(struct listener *listener, const char *method, const char *path);
void exchange_free(struct exchange *exchange);

/* Takes the headers. `length` is the Content-Length, or NULL. Returns false if the request is
 * refused and its body is not worth reading. */
bool exchange_begin(struct exchange *exchange, const struct admission_headers *headers,
                    const char *length, bool awaits_continue);

/* Returns false if the body is so far past the limit that the connection should be closed. */
bool exchange_add_body(struct exchange *exchange, struct slice part);

/* Call it when the whole request has arrived. Returns true if the engine has taken the request,
 * and will post the exchange to `answers`. Otherwise the reply is ready. */
bool exchange_submit(struct exchange *exchange);

struct reply exchange_reply(struct exchange *exchange);

/* disconnects.c notices when the client of a long poll has gone. The HTTP library does not watch
 * a suspended connection, so its descriptor would otherwise stay open until the wait ends. */

struct disconnects {
    int epoll_fd;
    uv_poll_t poll;
};

void disconnects_init(struct disconnects *disconnects, uv_loop_t *loop);

/* The loop must run once more before the struct is freed. */
void disconnects_fini(struct disconnects *disconnects);

/* Between these two calls, the exchange's operation stops waiting if its client hangs up. */
void disconnects_watch(struct disconnects *disconnects, struct exchange *exchange);
void disconnects_forget(struct disconnects *disconnects, const struct exchange *exchange);

/* microhttpd.c carries a request from libmicrohttpd into an exchange, and its reply back. */

/* The library must fit a request's headers, its index of them and the reply's headers in this. */
#define MEMORY_PER_CONNECTION (32 * KIB)

/* This is for MHD_OPTION_UNESCAPE_CALLBACK. A path is decoded only after it is split, so that %2F
 * can be part of a name. */
size_t microhttpd_keep_escapes(void *context, struct MHD_Connection *connection, char *text);

/* Begins the exchange, and replies at once if its body is not wanted. */
enum MHD_Result microhttpd_read_headers(struct exchange *exchange,
                                        struct MHD_Connection *connection);

enum MHD_Result microhttpd_send_reply(struct exchange *exchange);

#endif
