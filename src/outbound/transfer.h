/* transfer.h - one transfer as a libcurl handle. Outbound thread only; private to outbound/. */
#ifndef OUTBOUND_TRANSFER_H
#define OUTBOUND_TRANSFER_H

#include <curl/curl.h>

#include "outbound/outbound.h"

/* Sets transfer->curl. The handle's private pointer is the transfer. */
void transfer_prepare(struct transfer *transfer);

/* Fills in what came of it, and frees the handle. */
void transfer_conclude(struct transfer *transfer, CURLcode result);

#endif
