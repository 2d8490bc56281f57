#include "core/api/problem.h"

#include "base/json/write.h"

struct problem_kind {
    unsigned status;
    const char *title;
    const char *code;
};

static const struct problem_kind kinds[] = {
    [RC_OK] = { STATUS_OK, "OK", "ok" },
    [RC_INVALID] = { 400, "Bad Request", "invalid" },
    [RC_UNAUTHORIZED] = { 401, "Unauthorized", "unauthorized" },
    [RC_FORBIDDEN] = { 403, "Forbidden", "forbidden" },
    [RC_NOT_FOUND] = { 404, "Not Found", "not_found" },
    [RC_WRONG_METHOD] = { 405, "Method Not Allowed", "method_not_allowed" },
    [RC_CONFLICT] = { 409, "Conflict", "conflict" },
    [RC_CHANGED] = { 412, "Precondition Failed", "changed" },
    [RC_GONE] = { 410, "Gone", "expired" },
    [RC_WRONG_CODE] = { 422, "Unprocessable Content", "wrong_code" },
    [RC_TOO_LARGE] = { 413, "Content Too Large", "too_large" },
    [RC_LONG_URL] = { 414, "URI Too Long", "too_large" },
    [RC_LONG_HEADERS] = { 431, "Request Header Fields Too Large", "too_large" },
    [RC_TOO_MANY] = { 429, "Too Many Requests", "rate_limited" },
    [RC_UNAVAILABLE] = { STATUS_UNAVAILABLE, "Service Unavailable", "unavailable" },
    [RC_CONTENDED] = { STATUS_UNAVAILABLE, "Service Unavailable", "overloaded" },
    [RC_OUTCOME_UNKNOWN] = { STATUS_UNAVAILABLE, "Service Unavailable", "outcome_unknown" },
    [RC_INTERNAL] = { 500, "Internal Server Error", "internal" },
};

unsigned problem_status(enum rc rc)
{
    return kinds[rc].status;
}

void problem_put_members(struct buf *out, const struct err *err)
{
    const struct problem_kind *kind = &kinds[err->rc];

    json_put_text(out, "title", kind->title);
    json_put_int(out, "status", kind->status);
    json_put_text(out, "code", err->code != NULL ? err->code : kind->code);
    json_put_text(out, "detail", err->detail);
    if (err->field[0] != '\0')
        json_put_text(out, "field", err->field);
    if (err->rc == RC_WRONG_CODE)
        json_put_int(out, "tries_left", err->tries_left);
}
