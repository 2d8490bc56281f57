#include <poll.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/api/customer_errors.h"
#include "core/api/problem.h"
#include "core/api/submitter.h"
#include "transports/http/internal.h"

/* All the bodies in memory together may be this many times the size limit of one. */
#define BODIES_AT_ONCE 16
#define SMALLEST_BODY_BUDGET (64 * MIB)

/* Most clients write the whole body before they read, and would see only a broken pipe if it were
 * refused at once. So a refused body is read and dropped, up to this far past the limit. */
#define MOST_DROPPED (64 * MIB)

/* Small bodies get some extra room, so that everyday requests go on during many uploads. */
#define SMALL_BODY (64 * KIB)
#define EXTRA_FOR_SMALL_BODIES (16 * MIB)

/* Each this many bytes of a body weigh as much as one record. So one commit does not take many
 * large bodies and build all their replies at once. */
#define BYTES_PER_WEIGHT (4 * KIB)

#define RETRY_AFTER_SECONDS "1"

struct exchange *exchange_new(struct listener *listener, const char *method, const char *path)
{
    struct request *request = request_new();
    struct exchange *exchange = arena_zalloc(request->arena, sizeof *exchange);

    request->method = arena_strdup(request->arena, method);
    request->path = arena_strdup(request->arena, path);
    request->is_encrypted = listener->config.settings->tls_certificate != NULL;
    exchange->listener = listener;
    exchange->request = request;
    exchange->body = buf_in(request->arena);
    listener->open_count++;
    return exchange;
}

/* The body's bytes stay counted, because the reply that replaces it can be as large. */
static void drop_large_body(struct exchange *exchange)
{
    if (exchange->body.arena != exchange->request->arena)
        arena_free(exchange->body.arena);
    exchange->body = buf_in(exchange->request->arena);
    exchange->request->body = NO_SLICE;
}

void exchange_free(struct exchange *exchange)
{
    exchange->listener->open_count--;
    exchange->listener->body_bytes -= exchange->body_bytes;
    drop_large_body(exchange);
    request_free(exchange->request);
}

static bool is_refused(const struct exchange *exchange)
{
    return exchange->request->op.err.rc != RC_OK;
}

static bool takes_file(const struct exchange *exchange)
{
    return exchange->request->route != NULL && exchange->request->route->takes_file;
}

static size_t max_body_of(const struct exchange *exchange)
{
    const struct http_settings *settings = exchange->listener->config.settings;

    if (exchange->request->max_body != 0)
        return exchange->request->max_body;
    return takes_file(exchange) ? settings->max_file : settings->max_body;
}

static void refuse_size(struct exchange *exchange)
{
    err_set(&exchange->request->op.err, RC_TOO_LARGE,
            "the %s is larger than the limit of %zu bytes", takes_file(exchange) ? "file" : "body",
            max_body_of(exchange));
}

/* Makes room for `size` bytes in all, or refuses the request. An arena keeps each buffer that was
 * outgrown, so those count too. */
static bool make_room(struct exchange *exchange, size_t size)
{
    struct listener *listener = exchange->listener;
    struct buf *body = &exchange->body;
    const struct http_settings *settings = listener->config.settings;
    size_t budget = max_size(BODIES_AT_ONCE * settings->max_body, 3 * max_body_of(exchange)) +
                    SMALLEST_BODY_BUDGET;
    size_t cost = max_size(size, 2 * body->capacity);

    if (size < body->capacity)
        return true;
    if (listener->body_bytes + cost > budget + (size <= SMALL_BODY ? EXTRA_FOR_SMALL_BODIES : 0)) {
        err_coded(&exchange->request->op.err, RC_UNAVAILABLE, "overloaded",
                  "too many large requests are arriving at once");
        return false;
    }
    if (size > SMALL_BODY && body->arena == exchange->request->arena)
        body->arena = arena_new();
    buf_reserve(body, size - body->size);
    exchange->body_bytes += cost;
    listener->body_bytes += cost;
    return true;
}

/* A GET has no use for a body, and may come from someone without a token. */
static bool keeps_body(const struct exchange *exchange)
{
    return !is_refused(exchange) && strcmp(exchange->request->route->method, "GET") != 0;
}

bool exchange_begin(struct exchange *exchange, const struct admission_headers *headers,
                    const char *length, bool awaits_continue)
{
    const struct http_server_config *config = &exchange->listener->config;
    int64_t size = 0;

    if (length != NULL && !text_to_int(slice_of(length), &size))
        size = INT64_MAX;

    if (exchange->is_excess) {
        err_coded(&exchange->request->op.err, RC_UNAVAILABLE, "overloaded",
                  "the server is at its limit of connections");
    } else if (!is_refused(exchange) &&
               admission_check(config, headers, exchange->request) == RC_OK &&
               (size_t)size > max_body_of(exchange)) {
        refuse_size(exchange);
    }

    /* Someone without a token gets room only for what has arrived. */
    if (keeps_body(exchange) && exchange->request->caller != NULL)
        make_room(exchange, (size_t)size);
    return !is_refused(exchange) ||
           (!awaits_continue && (size_t)size <= max_body_of(exchange) + MOST_DROPPED);
}

bool exchange_add_body(struct exchange *exchange, struct slice part)
{
    size_t max_body = max_body_of(exchange);

    exchange->received += part.size;
    if (!keeps_body(exchange))
        return exchange->received <= max_body + MOST_DROPPED;

    if (exchange->received > max_body)
        refuse_size(exchange);
    else if (make_room(exchange, exchange->received))
        buf_add(&exchange->body, part);
    return true;
}

/* This runs on an engine thread. It asks the socket, as no loop watches a request that waits. */
static bool has_hung_up(const struct op *op)
{
    const struct exchange *exchange = op->owner;
    struct pollfd socket = { .fd = exchange->socket, .events = POLLRDHUP };

    return poll(&socket, 1, 0) > 0;
}

/* This runs on an engine thread. */
static void post_answer(struct op *op)
{
    struct exchange *exchange = op->owner;

    mailbox_post(&exchange->listener->answers, &exchange->answer, exchange);
}

bool exchange_submit(struct exchange *exchange)
{
    struct listener *listener = exchange->listener;
    struct request *request = exchange->request;
    struct op *op = &request->op;

    request->body = buf_slice(&exchange->body);
    if (is_refused(exchange))
        return false;

    /* A refusal must be cheap, so it comes before the body is parsed. */
    router_set_urgency(request);
    if (op->kind != NULL && engine_admit(listener->config.engine, op) != RC_OK)
        return false;
    if (router_read(request) != RC_OK)
        return false;

    /* A reply repeats what was posted. Unused room costs only address space, whereas a buffer that
     * grows step by step would leave as much memory again in the arena. */
    if (request->body.size > SMALL_BODY && !takes_file(exchange)) {
        buf_reserve(&op->reply, 2 * request->body.size);
        op->weight = max_size(op->weight, request->body.size / BYTES_PER_WEIGHT);
    }

    exchange->may_wait = op->wait_until_ms != 0;
    op->owner = exchange;
    op->done = post_answer;
    op->is_abandoned = has_hung_up;
    if (!submitter_take(listener->config.submitter, request))
        return false;

    listener->submitted_count++;
    return true;
}

static void add_header(struct reply *reply, const char *name, const char *value)
{
    REQUIRE(reply->header_count < MOST_REPLY_HEADERS);
    reply->headers[reply->header_count++] = (struct text_pair){ name, value };
}

static void add_headers(struct reply *reply, const struct text_pair *headers)
{
    for (; headers != NULL && headers->name != NULL; headers++)
        add_header(reply, headers->name, headers->value);
}

static void write_problem_as_json(struct request *request)
{
    const struct err *err = &request->op.err;
    struct buf *body = &request->op.reply;

    json_begin_object(body, NULL);
    problem_put_members(body, err);
    if (customer_message(err) != NULL && customer_reads_chinese(request))
        json_put_text(body, "message", customer_message(err));
    json_end_object(body);

    request->reply_type = PROBLEM_CONTENT_TYPE;
    request->reply_headers = NULL;
}

static void explain_problem(struct reply *reply, struct request *request)
{
    const struct err *err = &request->op.err;

    request->op.reply.size = 0;
    if (request->route != NULL && request->route->write_problem != NULL)
        request->route->write_problem(request);
    else
        write_problem_as_json(request);

    reply->status = problem_status(err->rc);
    add_header(reply, "Content-Type", request->reply_type);
    add_headers(reply, request->reply_headers);
    if (reply->status == STATUS_UNAVAILABLE)
        add_header(reply, "Retry-After", RETRY_AFTER_SECONDS);
    else if (err->rc == RC_TOO_MANY)
        add_header(reply, "Retry-After",
                   arena_printf(request->arena, "%" PRId64, err->retry_after_ms / SECOND_MS + 1));
    else if (err->rc == RC_UNAUTHORIZED)
        add_header(reply, "WWW-Authenticate", "Bearer");
    else if (err->rc == RC_WRONG_METHOD)
        add_header(reply, "Allow", request->allowed_methods);

    if (log_wants(LOG_DEBUG)) {
        log_line(LOG_DEBUG, "request refused status=%u route=%s field=%s", reply->status,
                 request->route == NULL ? "none" : request->route->path,
                 log_quote(request->arena, err->field));
    }
}

static void describe_success(struct reply *reply, struct request *request)
{
    static const struct text_pair private_headers[] = { { "Cache-Control", "no-store" }, { 0 } };
    const struct text_pair *header = request->reply_headers;

    /* A browser must not save messages and phone numbers on disk. It caches only GET replies. */
    if (header == NULL && strcmp(request->route->method, "GET") == 0)
        header = private_headers;

    reply->status = request->op.has_created ? STATUS_CREATED : STATUS_OK;
    add_header(reply, "Content-Type", text_or(request->reply_type, "application/json"));
    add_headers(reply, header);
    reply->fd = request->reply_fd;
    request->reply_fd = -1;
}

/* A short request can have a long reply, which stays in memory until the client has read it. */
static void count_reply(struct exchange *exchange)
{
    size_t cost = max_size(exchange->body_bytes, exchange->request->op.reply.size);

    exchange->listener->body_bytes += cost - exchange->body_bytes;
    exchange->body_bytes = cost;
}

struct reply exchange_reply(struct exchange *exchange)
{
    struct request *request = exchange->request;
    struct reply reply = { .fd = -1 };

    if (is_refused(exchange))
        explain_problem(&reply, request);
    else
        describe_success(&reply, request);

    if (is_refused(exchange) || request->reply_type == NULL)
        buf_add_char(&request->op.reply, '\n'); /* for those who read it in a terminal */
    if (exchange->is_excess || exchange->listener->is_stopping)
        add_header(&reply, "Connection", "close");

    drop_large_body(exchange);
    count_reply(exchange);
    exchange->listener->replies[reply.status / 100]++;
    reply.body = buf_slice(&request->op.reply);
    return reply;
}
