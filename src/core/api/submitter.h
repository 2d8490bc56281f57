/* submitter.h - takes a request that has been read through its remaining steps: confirming its
 * caller's sign-in, its slow work, and its operation. Any thread may submit. */
#ifndef CORE_API_SUBMITTER_H
#define CORE_API_SUBMITTER_H

#include "base/os/stopper.h"
#include "core/api/request.h"
#include "core/engine/engine.h"

/* `sign_ins` may be NULL. Slow work ends early once `stopper` is set. */
struct submitter *submitter_new(struct engine *engine, const struct sign_ins *sign_ins,
                                const struct stopper *stopper);

/* Answers what is still waiting, and joins the threads. The engine must be running. NULL is
 * allowed. */
void submitter_free(struct submitter *submitter);

/* Returns true if op.done will be called. Otherwise the request has its reply or its error. */
bool submitter_take(struct submitter *submitter, struct request *request);

/* A route's `work` runs an operation with this, and waits for it. The operation gets the request's
 * context, and `pointer` as its input. It is refused if the client has gone or the server is
 * stopping. A fault goes to the request's error. */
#define request_call(request, op_kind, tag, pointer) \
    request_call_with(request, (struct op){ .kind = (op_kind), OP_INPUT(tag, pointer) })
MUST_USE enum rc request_call_with(struct request *request, struct op op);

#endif
