#include <netdb.h>
#include <unistd.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "transports/http/internal.h"

/* Work must not be stored for a request whose headers leave no room for those of its reply. */
#define LARGEST_HEAD (15 * KIB)
#define INDEX_ENTRY_SIZE 64
#define ROOM_FOR_REPLY (2 * KIB)

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *request_header(const struct request *request, const char *name)
{
    return header(request->connection, name);
}

static const char *request_peer_host(const struct request *request)
{
    const struct sockaddr *address =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    char host[NI_MAXHOST];

    REQUIRE(getnameinfo(address, sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0,
                        NI_NUMERICHOST) == 0);
    return arena_strdup(request->arena, host);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libmicrohttpd sets the signature
size_t microhttpd_keep_escapes(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strlen(text);
}

static struct slice unescaped(struct arena *arena, const char *text)
{
    char *copy = (char *)arena_strdup(arena, text == NULL ? "" : text);

    return (struct slice){ copy, MHD_http_unescape(copy) };
}

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    struct buf *query = context;

    (void)kind;
    if (*name == '\0')
        return MHD_YES; /* as after a trailing "?" or "&" */
    if (query->size == 0)
        json_begin_object(query, NULL);
    json_put_name(query, unescaped(query->arena, name));
    json_put_string(query, NULL, unescaped(query->arena, value));
    return MHD_YES;
}

static struct slice read_query(struct MHD_Connection *connection, struct arena *arena)
{
    struct buf query = buf_in(arena);

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, &query);
    if (query.size == 0)
        return NO_SLICE;
    json_end_object(&query);
    return buf_slice(&query);
}

static struct MHD_Response *response_of(const struct reply *reply)
{
    if (reply->fd >= 0)
        return MHD_create_response_from_fd64((uint64_t)lseek(reply->fd, 0, SEEK_END), reply->fd);
    return MHD_create_response_from_buffer(reply->body.size, (void *)reply->body.data,
                                           MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result microhttpd_send_reply(struct exchange *exchange)
{
    struct reply reply = exchange_reply(exchange);
    struct MHD_Response *response = response_of(&reply);

    REQUIRE(response != NULL);
    for (size_t i = 0; i < reply.header_count; i++)
        MHD_add_response_header(response, reply.headers[i].name, reply.headers[i].value);

    enum MHD_Result result = MHD_queue_response(exchange->connection, reply.status, response);

    MHD_destroy_response(response);
    return result;
}

static void check_head(struct MHD_Connection *connection, struct request *request)
{
    enum MHD_ValueKind indexed = MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND;
    size_t entries = (size_t)MHD_get_connection_values(connection, indexed, NULL, NULL);
    size_t cookies = strlen(text_or(header(connection, "Cookie"), "")); /* it copies these */
    size_t size =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    size_t memory = size + cookies + entries * INDEX_ENTRY_SIZE;

    if (size <= LARGEST_HEAD && memory <= MEMORY_PER_CONNECTION - ROOM_FOR_REPLY)
        return;
    if (strlen(request->path) + request->query.size > size / 2)
        err_set(&request->op.err, RC_LONG_URL, "the URL and headers exceed the limit of 15 KB");
    else
        err_set(&request->op.err, RC_LONG_HEADERS, "the headers exceed the limit of 15 KB");
}

enum MHD_Result microhttpd_read_headers(struct exchange *exchange,
                                        struct MHD_Connection *connection)
{
    struct request *request = exchange->request;
    struct admission_headers headers = {
        .host = header(connection, "Host"),
        .origin = header(connection, "Origin"),
        .authorization = header(connection, "Authorization"),
    };

    exchange->connection = connection;
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->is_excess =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request->connection = connection;
    request->header = request_header;
    request->peer_host = request_peer_host;
    request->query = read_query(connection, request->arena);
    request->idempotency_key = arena_strdup(request->arena, header(connection, "Idempotency-Key"));
    request->if_match = arena_strdup(request->arena, header(connection, "If-Match"));
    request->if_none_match = arena_strdup(request->arena, header(connection, "If-None-Match"));
    check_head(connection, request);

    if (exchange_begin(exchange, &headers, header(connection, "Content-Length"),
                       header(connection, "Expect") != NULL))
        return MHD_YES;
    return microhttpd_send_reply(exchange);
}
