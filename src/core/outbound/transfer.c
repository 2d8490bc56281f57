#include "core/outbound/transfer.h"

#include <netdb.h>

#include "base/clock.h"
#include "core/outbound/address_guard.h"

/* A peer that asks for a longer wait gets this one. */
#define MAX_RETRY_AFTER_MS HOUR_MS

/* A server may close an idle connection just as a request is written to it, and then nobody knows
 * whether it was read. Servers keep one open for at least two seconds, so this stays under that. */
#define MAX_IDLE_S 1L

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t room = TRANSFER_MAX_REPLY - transfer->reply.size;
    size_t taken = min_size(size * count, room);

    buf_add(&transfer->reply, (struct slice){ bytes, taken });
    return taken; /* Taking less than was offered ends the transfer. */
}

/* libcurl calls this before it writes the request. If a reused connection dies without a reply, it
 * writes the request again on a new one, which would send an SMS twice and leave no record. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static int before_request(void *context, char *peer_ip, char *own_ip, int peer_port, int own_port)
{
    struct transfer *transfer = context;

    (void)own_ip;
    (void)peer_port;
    (void)own_port;
    if (transfer->may_have_arrived)
        return CURL_PREREQFUNC_ABORT;
    /* The connection may be one that was opened for a trusted URL, and kept. */
    if (transfer->guard != NULL && !guard_allows(transfer->guard, peer_ip)) {
        transfer->is_address_denied = true;
        return CURL_PREREQFUNC_ABORT;
    }
    transfer->may_have_arrived = true;
    return CURL_PREREQFUNC_OK;
}

/* The guard checks the address that is dialled, because a name can resolve anew at any time. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static curl_socket_t open_guarded(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    struct transfer *transfer = context;
    char address[NI_MAXHOST] = "";

    (void)purpose;
    getnameinfo(&peer->addr, peer->addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST);
    if (!guard_allows(transfer->guard, address)) {
        transfer->is_address_denied = !transfer->has_dialled;
        return CURL_SOCKET_BAD;
    }
    transfer->is_address_denied = false;
    transfer->has_dialled = true;
    return socket(peer->family, peer->socktype, peer->protocol);
}

void transfer_open(struct transfer *transfer)
{
    CURL *curl = curl_easy_init();

    REQUIRE(curl != NULL);
    transfer->curl = curl;
    LIST_EACH (const char, header, &transfer->headers) {
        transfer->curl_headers = curl_slist_append(transfer->curl_headers, header);
        REQUIRE(transfer->curl_headers != NULL);
    }

    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_URL, transfer->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->curl_headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)transfer->timeout_ms);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);

    /* Without this, a time-out would wait for its name lookup, and delay every other transfer. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
}

void transfer_close(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->curl_headers);
}

void transfer_open_post(struct transfer *transfer)
{
    REQUIRE(transfer->body.data != NULL);       /* libcurl would read standard input */
    list_append(&transfer->headers, "Expect:"); /* saves a round trip */
    transfer_open(transfer);

    CURL *curl = transfer->curl;

    curl_easy_setopt(curl, CURLOPT_USERAGENT, "bida/" BIDA_VERSION);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->body.data);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, MAX_IDLE_S);

    /* In HTTP/2, a server's ordinary GOAWAY turns back requests that are already written, and
     * before_request could not tell those from requests that were read. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);

    if (transfer->guard != NULL) {
        curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* a proxy would dial what the guard never saw */
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_guarded);
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, transfer);
    }
}

const char *transfer_explain(struct transfer *transfer, CURLcode result)
{
    struct buf text = buf_in(transfer->reply.arena);
    long system_error = 0;

    switch (result) {
    case CURLE_OK:
        return NULL;
    case CURLE_WRITE_ERROR:
        return "the reply is too long";
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_GOT_NOTHING:
        return "the connection closed without a reply";
    case CURLE_OPERATION_TIMEDOUT:
        buf_printf(&text,
                   transfer->may_have_arrived ? "no reply within %s" : "no connection within %s",
                   duration_text(text.arena, transfer->timeout_ms));
        return buf_text(&text);
    default:
        curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &system_error);
        buf_add_text(&text, curl_easy_strerror(result));
        if (system_error != 0)
            buf_printf(&text, ": %s", strerror((int)system_error));
        return buf_text(&text);
    }
}

void transfer_finish_post(struct transfer *transfer, CURLcode result)
{
    long status = 0;
    curl_off_t retry_after_s = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    transfer->status = status < 200 ? 0 : (int)status; /* 1xx is not the reply yet */
    transfer->retry_after_ms =
        min_i64(max_i64(retry_after_s, 0), MAX_RETRY_AFTER_MS / SECOND_MS) * SECOND_MS;
    transfer->failure = transfer_explain(transfer, result);
    transfer->is_reply_too_long = result == CURLE_WRITE_ERROR;
    transfer_close(transfer);
}
