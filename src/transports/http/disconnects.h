/* disconnects.h - notices when the client of a long poll has gone. The HTTP library does not watch
 * a connection that is suspended, so its descriptor would be held until the wait ends. Only on the
 * listener's thread. Private to http/. */
#ifndef HTTP_DISCONNECTS_H
#define HTTP_DISCONNECTS_H

#include "transports/http/exchange.h"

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

#endif
