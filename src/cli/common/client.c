#include "cli/common/client.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

#define DEFAULT_URL "http://127.0.0.1:8740"
#define CONNECT_TIMEOUT_S 5L
#define LONGEST_SILENCE_S 600L /* a retry of a million dead letters takes a while */
#define LARGEST_PAGE 1000
#define STATUS_FIRST_ERROR 300
#define STATUS_NOT_FOUND 404
#define STATUS_UNAVAILABLE 503
#define MOST_OVERLOAD_TRIES 30

static const char *server_url(const struct invocation *call)
{
    const char *given = command_setting(call, "url", "BIDA_URL");
    struct slice url = slice_of(given == NULL ? DEFAULT_URL : given);

    while (url.size > 0 && url.data[url.size - 1] == '/')
        url.size--;
    return arena_text(call->arena, url);
}

struct receiver {
    CURL *curl;
    struct buf *reply;
    FILE *download;
};

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
    const struct receiver *receiver = context;
    long status = 0;

    curl_easy_getinfo(receiver->curl, CURLINFO_RESPONSE_CODE, &status);
    if (receiver->download != NULL && status < STATUS_FIRST_ERROR)
        return fwrite(bytes, 1, size * count, receiver->download);
    buf_add(receiver->reply, (struct slice){ bytes, size * count });
    return size * count;
}

static void set_upload(CURL *curl, FILE *file)
{
    fseeko(file, 0, SEEK_END);
    curl_easy_setopt(curl, CURLOPT_POST, 1L);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)ftello(file));
    curl_easy_setopt(curl, CURLOPT_READDATA, file);
    fseeko(file, 0, SEEK_SET);
}

static CURLcode transfer(const struct invocation *call, struct client_request request,
                         struct buf *reply, long *status)
{
    const char *token = command_setting(call, "token", "BIDA_TOKEN");
    const char *trusted = getenv("CURL_CA_BUNDLE");
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURL *curl = curl_easy_init();
    struct receiver receiver = { curl, reply, request.download };

    REQUIRE(curl != NULL);
    if (token != NULL)
        curl_slist_append(headers, arena_printf(call->arena, "Authorization: Bearer %s", token));
    if (trusted != NULL)
        curl_easy_setopt(curl, CURLOPT_CAINFO, trusted);
    if (request.upload != NULL)
        set_upload(curl, request.upload);
    if (request.body.data != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)request.body.size);
    }

    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
    curl_easy_setopt(curl, CURLOPT_URL,
                     arena_printf(call->arena, "%s%s", server_url(call), request.path));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, LONGEST_SILENCE_S);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);

    CURLcode result = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return result;
}

enum rc client_call(const struct invocation *call, const char *path, struct slice body,
                    struct slice *reply, struct err *err)
{
    return client_send(call, (struct client_request){ .path = path, .body = body }, reply, err);
}

static enum rc rc_of_refusal(long status)
{
    if (status == STATUS_NOT_FOUND)
        return RC_NOT_FOUND;
    return status == STATUS_UNAVAILABLE ? RC_UNAVAILABLE : RC_INVALID;
}

static enum rc send_once(const struct invocation *call, struct client_request request,
                         struct slice *reply, struct err *err)
{
    struct buf text = buf_in(call->arena);
    long status = 0;
    CURLcode result = transfer(call, request, &text, &status);

    if (result != CURLE_OK) {
        return err_set(err, RC_UNAVAILABLE, "no answer from %s: %s%s", server_url(call),
                       curl_easy_strerror(result),
                       result == CURLE_COULDNT_CONNECT ? "; is \"bida serve\" running there?" : "");
    }
    if ((request.wants_file || request.download != NULL) && status < STATUS_FIRST_ERROR) {
        *reply = buf_slice(&text);
        return RC_OK;
    }
    if (json_check(buf_slice(&text), reply, err) != RC_OK) {
        return err_set(err, RC_UNAVAILABLE, "%s answered HTTP %ld, but the reply is not from bida",
                       server_url(call), status);
    }
    if (status < STATUS_FIRST_ERROR)
        return RC_OK;

    const char *detail = json_find_text(call->arena, *reply, "/detail");
    const char *code = json_find_text(call->arena, *reply, "/code");

    if (text_is(code, "unauthorized"))
        detail = "the server needs a token; give it with --token or BIDA_TOKEN";
    return err_coded(err, rc_of_refusal(status), code, "%s",
                     detail == NULL ? "the server refused" : detail);
}

/* Nothing is stored for a request that is refused for overload, so it is safe to send again. */
enum rc client_send(const struct invocation *call, struct client_request request,
                    struct slice *reply, struct err *err)
{
    enum rc rc = send_once(call, request, reply, err);

    for (int tries = 1; tries < MOST_OVERLOAD_TRIES; tries++) {
        if (rc == RC_OK || !text_is(err->code, "overloaded"))
            break;
        if (tries == 1)
            fputs("bida: the server is overloaded; trying again\n", stderr);
        clock_sleep_ms(SECOND_MS);
        rc = send_once(call, request, reply, err);
    }
    return rc;
}

enum exit_status client_print(const struct invocation *call, struct client_request request,
                              reply_printer *print)
{
    struct slice reply = NO_SLICE;
    struct err err;

    if (client_send(call, request, &reply, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (!client_printed_json(call, reply))
        print(call, reply);
    return EXIT_DONE;
}

enum rc client_list(const struct invocation *call, const char *path, int64_t limit,
                    struct slice *reply, struct err *err)
{
    struct arena *arena = call->arena;
    struct buf all = buf_in(arena);
    const char *cursor = "";

    json_begin_object(&all, NULL);
    json_begin_array(&all, "items");
    while (limit > 0 && cursor != NULL) {
        const char *page_path =
            arena_printf(arena, "%slimit=%" PRId64 "&cursor=%s", path, min_i64(limit, LARGEST_PAGE),
                         outbound_escape(arena, cursor));
        struct slice page = NO_SLICE;

        if (client_call(call, page_path, NO_SLICE, &page, err) != RC_OK)
            return err->rc;

        struct json_walk walk = json_walk(json_find(arena, page, "/items"));

        for (; json_next(&walk); limit--)
            json_put_raw(&all, NULL, walk.value);
        cursor = json_find_text(arena, page, "/next");
    }
    json_end_array(&all);
    json_put_text(&all, "next", cursor);
    json_end_object(&all);
    *reply = buf_slice(&all);
    return RC_OK;
}

void client_put_options(const struct invocation *call, struct buf *body, const char *const *names)
{
    for (; *names != NULL; names++) {
        const char *value = command_option(call, *names);

        if (value != NULL)
            json_put_text(body, text_replace(call->arena, *names, "-", "_"), value);
    }
}

struct slice client_options_body(const struct invocation *call, const char *const *names)
{
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    client_put_options(call, &body, names);
    json_end_object(&body);
    return buf_slice(&body);
}

bool client_printed_json(const struct invocation *call, struct slice reply)
{
    if (command_option(call, "json") == NULL)
        return false;
    fwrite(reply.data, 1, reply.size, stdout);
    putchar('\n');
    return true;
}
