/* public_listener.h - serves the public routes at `public_listen`. It has a thread, connections and
 * a budget of memory of its own, so that a flood on it leaves the API alone. Main thread only. */
#ifndef TRANSPORTS_HTTP_PUBLIC_LISTENER_H
#define TRANSPORTS_HTTP_PUBLIC_LISTENER_H

#include "transports/http/server.h"

struct public_listener;

/* Starts to listen. `api` is what the API's own listener was made from. The result is NULL if the
 * settings have no public address, and the functions below allow that. */
MUST_USE enum rc public_listener_new(const struct http_server_config *api,
                                     struct public_listener **listener, struct err *err);

/* Starts to serve. */
void public_listener_start(struct public_listener *listener);

/* Accepts no more connections. */
void public_listener_drain(struct public_listener *listener);

/* Waits for the open requests to get their replies. It must have been drained if it was started. */
void public_listener_free(struct public_listener *listener);

#endif
