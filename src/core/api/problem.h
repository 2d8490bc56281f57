/* problem.h - errors as clients see them: RFC 9457 with a stable code. Any thread. */
#ifndef CORE_API_PROBLEM_H
#define CORE_API_PROBLEM_H

#include "base/buf.h"
#include "base/error.h"

#define PROBLEM_CONTENT_TYPE "application/problem+json"

#define STATUS_OK 200
#define STATUS_CREATED 201
#define STATUS_UNAVAILABLE 503

/* Returns the HTTP status for a code. */
unsigned problem_status(enum rc rc);

/* Appends title, status, code, detail and field to an object that is open. */
void problem_put_members(struct buf *out, const struct err *err);

#endif
