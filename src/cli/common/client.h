/* client.h - how the commands call a running server. Main thread only.
 * Replies are checked JSON in the invocation's arena. */
#ifndef CLI_COMMON_CLIENT_H
#define CLI_COMMON_CLIENT_H

#include <stdio.h>

#include "base/error.h"
#include "cli/common/command.h"
#include "core/outbound/outbound.h"

/* `body` is absent for a GET. A refusal gives RC_NOT_FOUND for a 404, RC_UNAVAILABLE for a 503, and
 * otherwise RC_INVALID, with the server's own detail and code. */
MUST_USE enum rc client_call(const struct invocation *call, const char *path, struct slice body,
                             struct slice *reply, struct err *err);

struct client_request {
    const char *method; /* NULL: GET, or POST if there is a body */
    const char *path;
    struct slice body;
    bool wants_file; /* a reply that is no refusal need not be JSON */
    FILE *download;  /* if not NULL, such a reply is written there, and may take any time */
};

/* The same, for any request. */
MUST_USE enum rc client_send(const struct invocation *call, struct client_request request,
                             struct slice *reply, struct err *err);

/* Gets a list, page by page, until it has `limit` items. `path` ends with "?" or "&". The reply is
 * one {"items": [...], "next": ...}. */
MUST_USE enum rc client_list(const struct invocation *call, const char *path, int64_t limit,
                             struct slice *reply, struct err *err);

/* For each of the options that was given, adds a member of the same name, with "_" for "-", to an
 * object that is open. `names` ends with NULL. */
void client_put_options(const struct invocation *call, struct buf *body, const char *const *names);

/* An object of those members alone. */
struct slice client_options_body(const struct invocation *call, const char *const *names);

/* With --json, prints the reply and returns true. */
bool client_printed_json(const struct invocation *call, struct slice reply);

#endif
