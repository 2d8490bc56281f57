/* microhttpd.h - carries a request from libmicrohttpd into an exchange, and its reply back.
 * Main thread only. */
#ifndef HTTP_MICROHTTPD_H
#define HTTP_MICROHTTPD_H

#include <microhttpd.h>

#include "transports/http/exchange.h"

/* The library keeps a request's head, its index of that, and the reply's head in this much. */
#define WIRE_CONNECTION_MEMORY (32 * KIB)

/* For MHD_OPTION_UNESCAPE_CALLBACK. A path is decoded only after it is split, so that %2F can be
 * part of a name. */
size_t wire_keep_escapes(void *context, struct MHD_Connection *connection, char *text);

/* Begins the exchange, and replies at once if its body is not wanted. */
enum MHD_Result wire_read_headers(struct exchange *exchange, struct MHD_Connection *connection);

enum MHD_Result wire_send_reply(struct exchange *exchange);

#endif
