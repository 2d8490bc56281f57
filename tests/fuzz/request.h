/* request.h - a request as a hook gets it, for the fuzz targets of formats that vendors post. */
#ifndef TESTS_FUZZ_REQUEST_H
#define TESTS_FUZZ_REQUEST_H

#include "core/api/request.h"

static inline const char *no_header(const struct request *request, const char *name)
{
    (void)request;
    (void)name;
    return NULL;
}

static inline struct request *request_with(struct slice body)
{
    struct request *request = request_new();

    request->body = body;
    request->header = no_header;
    return request;
}

#endif
