/* download.h - answers a request with a spreadsheet that is written row by row. Call it from a
 * route's `work`. */
#ifndef CORE_API_DOWNLOAD_H
#define CORE_API_DOWNLOAD_H

#include "base/sheet/sheet_writer.h"
#include "core/api/request.h"

/* The route's path says the format: it ends with .xlsx or .csv. Returns NULL if the request is
 * refused. */
struct sheet_writer *download_begin(struct request *request);

/* Frees the writer. Unless the request has been refused meanwhile, the file becomes its reply. */
void download_end(struct request *request, struct sheet_writer *writer);

#endif
