#include "outbound/transfer.h"

#include <strings.h>

#include "base/clock.h"

#define URL_MAX_SIZE 2000

/* A peer that asks for a longer wait gets this one. */
#define LONGEST_RETRY_AFTER_MS HOUR_MS

/* A server may close an idle connection just as a request is written to it, and then nobody knows
 * whether it was read. Servers keep one for at least two seconds, so stay under that. */
#define LONGEST_IDLE_S 1L

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t room = TRANSFER_MAX_REPLY - transfer->reply.size;
    size_t taken = min_size(size * count, room);

    buf_add(&transfer->reply, (struct slice){ bytes, taken });
    return taken; /* taking less ends the transfer */
}

/* libcurl calls this before it writes the request. When a reused connection dies without a reply
 * it writes the request again on a new one, which would send a text twice and leave no record. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static int before_request(void *context, char *peer_ip, char *own_ip, int peer_port, int own_port)
{
    struct transfer *transfer = context;

    (void)peer_ip;
    (void)own_ip;
    (void)peer_port;
    (void)own_port;
    if (transfer->may_have_arrived)
        return CURL_PREREQFUNC_ABORT;
    transfer->may_have_arrived = true;
    return CURL_PREREQFUNC_OK;
}

void transfer_prepare(struct transfer *transfer)
{
    CURL *curl = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:"); /* saves a round trip */

    LIST_EACH (const char, header, &transfer->headers)
        headers = curl_slist_append(headers, header);
    REQUIRE(curl != NULL && headers != NULL);
    transfer->curl = curl;
    transfer->curl_headers = headers;

    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_URL, transfer->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "bida/" BIDA_VERSION);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->body.data);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)transfer->timeout_ms);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, LONGEST_IDLE_S);
}

static const char *explain(struct transfer *transfer, CURLcode result)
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
        buf_add_text(&text,
                     transfer->may_have_arrived ? "no reply within " : "no connection within ");
        duration_format(&text, transfer->timeout_ms);
        return buf_text(&text);
    default:
        curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &system_error);
        buf_add_text(&text, curl_easy_strerror(result));
        if (system_error != 0)
            buf_printf(&text, ": %s", strerror((int)system_error));
        return buf_text(&text);
    }
}

void transfer_conclude(struct transfer *transfer, CURLcode result)
{
    long status = 0;
    curl_off_t retry_after_s = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    transfer->status = status < 200 ? 0 : (int)status; /* 1xx is not the reply yet */
    transfer->retry_after_ms =
        min_i64(max_i64(retry_after_s, 0), LONGEST_RETRY_AFTER_MS / SECOND_MS) * SECOND_MS;
    transfer->failure = explain(transfer, result);

    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->curl_headers);
}

static bool is_http_url(const char *url)
{
    CURLU *parsed = curl_url();
    bool is_http = strncasecmp(url, "http://", strlen("http://")) == 0 ||
                   strncasecmp(url, "https://", strlen("https://")) == 0;
    bool is_valid = is_http && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;

    curl_url_cleanup(parsed);
    return is_valid;
}

const char *outbound_read_url(struct fields *entry, const char *name)
{
    const char *url = fields_text(entry, name, URL_MAX_SIZE);

    if (url != NULL && !is_http_url(url))
        fields_refuse(entry, name, "must be a URL that starts with http:// or https://");
    return url;
}

const char *outbound_escape(struct arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_strdup(arena, escaped);

    REQUIRE(copy != NULL);
    curl_free(escaped);
    return copy;
}
