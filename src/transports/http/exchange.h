/* exchange.h - one HTTP request and its reply, apart from the library that carries them.
 * Only on the listener's thread. Private to http/. */
#ifndef HTTP_EXCHANGE_H
#define HTTP_EXCHANGE_H

#include "base/os/thread.h"
#include "core/api/metrics.h"
#include "core/engine/engine.h"
#include "transports/http/internal.h"
#include "transports/http/settings.h"

#define STATUS_CLASSES 6
#define MOST_REPLY_HEADERS 8

/* What the exchanges of one listener share. */
struct listener {
    const struct http_settings *settings;
    const struct access *access;
    const struct router *router;
    struct engine *engine;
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

/* It keeps copies, as it may outlive its connection. */
struct exchange *exchange_new(struct listener *listener, const char *method, const char *path);
void exchange_free(struct exchange *exchange);

/* Takes the headers. `length` is the Content-Length, or NULL. False if the request is refused and
 * its body is not worth reading. */
bool exchange_begin(struct exchange *exchange, const struct admission_headers *headers,
                    const char *length, bool awaits_continue);

/* False if the sender is so far past the limit that the connection should just be closed. */
bool exchange_add_body(struct exchange *exchange, struct slice part);

/* The request is whole. True if the engine has taken it, and will post it to `answers`; otherwise
 * the reply is ready. */
bool exchange_submit(struct exchange *exchange);

struct reply exchange_reply(struct exchange *exchange);

void listener_write_metrics(void *listener, struct txn *txn, struct buf *out);

#endif
