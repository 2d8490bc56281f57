/* disconnects.h - notices when the client of a long poll has gone. The HTTP library does not watch
 * a connection that is suspended, so its descriptor would be held until the wait ends. Only on the
 * listener's thread. Private to http/. */
#ifndef HTTP_DISCONNECTS_H
#define HTTP_DISCONNECTS_H

#include "transports/http/exchange.h"

struct hang_ups {
    int epoll_fd;
    uv_poll_t poll;
};

void hang_ups_init(struct hang_ups *hang_ups, uv_loop_t *loop);

/* The second is for after the loop has run once more. */
void hang_ups_close(struct hang_ups *hang_ups);
void hang_ups_fini(struct hang_ups *hang_ups);

/* Ends the wait of the exchange's operation if its client hangs up, until it is forgotten. */
void hang_ups_watch(struct hang_ups *hang_ups, struct exchange *exchange);
void hang_ups_forget(struct hang_ups *hang_ups, const struct exchange *exchange);

#endif
