/* client.h - how the commands call a running server. Main thread only. Each reply is valid JSON, in
 * the invocation's arena. */
#ifndef CLI_COMMON_CLIENT_H
#define CLI_COMMON_CLIENT_H

#include <stdio.h>

#include "base/error.h"
#include "base/os/command.h"
#include "core/outbound/outbound.h"

struct client_request {
    const char *method; /* if NULL, it is POST with a body and GET without one */
    const char *path;
    struct slice body;
    FILE *upload;    /* if not NULL, the whole of this file is the body; it must allow seeking */
    bool wants_file; /* a successful reply need not be JSON */
    FILE *download;  /* if not NULL, a successful reply is written there, and may take any time */
};

/* A refusal gives RC_NOT_FOUND for a 404, RC_UNAVAILABLE for a 503, and otherwise RC_INVALID. The
 * error has the server's own detail and code. */
MUST_USE enum rc client_send(const struct invocation *call, struct client_request request,
                             struct slice *reply, struct err *err);

/* This is client_send for a request that has only a path and perhaps a body. */
MUST_USE enum rc client_call(const struct invocation *call, const char *path, struct slice body,
                             struct slice *reply, struct err *err);

typedef void reply_printer(const struct invocation *call, struct slice reply);

/* Sends the request and prints its error or its reply. Without --json, `print` prints the reply. */
enum exit_status client_print(const struct invocation *call, struct client_request request,
                              reply_printer *print);

/* Gets a list, page by page, until it has `limit` items. `path` ends with "?" or "&". The reply is
 * one {"items": [...], "next": ...}. */
MUST_USE enum rc client_list(const struct invocation *call, const char *path, int64_t limit,
                             struct slice *reply, struct err *err);

/* Adds a member to an open object for each option in `names` that was given. The member has the
 * option's name, with "_" for "-". `names` ends with NULL. */
void client_put_options(const struct invocation *call, struct buf *body, const char *const *names);

/* Returns an object that has only those members. */
struct slice client_options_body(const struct invocation *call, const char *const *names);

/* With --json, prints the reply and returns true. */
bool client_printed_json(const struct invocation *call, struct slice reply);

/* Shows a batch's progress until its round ends or only a person can move it on, but for no longer
 * than `limit_ms`, which may be UNLIMITED. Sets `batch` to the batch as it was last seen. */
MUST_USE enum rc batch_watch(const struct invocation *call, const char *id, int64_t limit_ms,
                             struct slice *batch, struct err *err);

void batch_print_summary(const struct invocation *call, struct slice batch);

/* Returns whether the batch has failed, has been cancelled, or waits for a person. */
bool batch_needs_attention(struct arena *arena, struct slice batch);

#endif
