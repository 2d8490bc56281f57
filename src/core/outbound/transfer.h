/* transfer.h - one transfer as a libcurl handle. Only the thread that drives the transfer may call
 * it. It is private to outbound/. */
#ifndef CORE_OUTBOUND_TRANSFER_H
#define CORE_OUTBOUND_TRANSFER_H

#include <curl/curl.h>

#include "core/outbound/outbound.h"

#define TRANSFER_STOPPED "the server stopped before the reply came"

/* A thread that has not run for this long was frozen, as when its machine is paused. A reply that
 * came meanwhile then gets this long to be read, even if its time is up. */
#define TRANSFER_FREEZE_MS 1500
#define TRANSFER_THAW_MS 1000

/* Sets transfer->curl, with what every protocol needs. Its private pointer is the transfer. */
void transfer_open(struct transfer *transfer);
void transfer_close(struct transfer *transfer);

/* Returns the text for transfer->failure. Call it before transfer_close. */
const char *transfer_explain(struct transfer *transfer, CURLcode result);

/* mail_body.c makes the body of an e-mail. `type` gets its Content-Type, or NULL if libcurl's own
 * is right. The caller frees the body after the transfer. */
curl_mime *mail_body_new(struct arena *arena, struct mail *mail, const char **type);

/* Opens the transfer as an HTTP POST. */
void transfer_open_post(struct transfer *transfer);

/* Fills in the outcome of the POST, and closes the transfer. */
void transfer_finish_post(struct transfer *transfer, CURLcode result);

#endif
