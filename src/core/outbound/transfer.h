/* transfer.h - one transfer as a libcurl handle. On the thread that drives it; private to
 * outbound/. */
#ifndef OUTBOUND_TRANSFER_H
#define OUTBOUND_TRANSFER_H

#include <curl/curl.h>

#include "core/outbound/outbound.h"

#define TRANSFER_STOPPED "the server stopped before the reply came"

/* Sets transfer->curl, with what every protocol needs. Its private pointer is the transfer. */
void transfer_open(struct transfer *transfer);
void transfer_close(struct transfer *transfer);

/* What a result means, for transfer->failure. Before transfer_close. */
const char *transfer_explain(struct transfer *transfer, CURLcode result);

/* Opens it as an HTTP POST. */
void transfer_prepare(struct transfer *transfer);

/* Fills in what came of the POST, and closes it. */
void transfer_conclude(struct transfer *transfer, CURLcode result);

#endif
