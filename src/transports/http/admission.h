/* admission.h - decides from its headers whether a request may come in. Any thread. */
#ifndef HTTP_ADMISSION_H
#define HTTP_ADMISSION_H

#include "core/api/router.h"

/* NULL for each that is absent. */
struct admission_headers {
    const char *host;
    const char *origin;
    const char *authorization;
};

/* Finds the request's route and its caller, and checks that the one may use the other. Faults go
 * to op.err. */
MUST_USE enum rc admission_check(const struct router *router, const struct access *access,
                                 const struct admission_headers *headers, struct request *request);

#endif
