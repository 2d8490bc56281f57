/* A backup's target that is a bucket of S3, or of a service with the same API. libcurl signs. */
#include <curl/curl.h>
#include <glib.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json/from_xml.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/backup/target.h"
#include "core/outbound/outbound.h"

#define DEFAULT_REGION "us-east-1"
#define MAX_BUCKET_SIZE 63
#define MAX_PREFIX_SIZE 500
#define LIST_PAGE_SIZE 1000
#define MAX_REPLY_SIZE (128 * MIB)
#define MAX_QUOTE_SIZE 150

#define CONNECT_TIMEOUT_S 5L
#define STALL_TIMEOUT_S 20L
#define STALL_BYTES_PER_S 100L

#define STATUS_FIRST_ERROR 300
#define STATUS_NOT_FOUND 404

const char *const s3_style_names[S3_STYLE_COUNT] = {
    [S3_STYLE_AUTO] = "auto",
    [S3_STYLE_PATH] = "path",
    [S3_STYLE_VIRTUAL] = "virtual",
};

struct s3_call {
    const char *method;
    const char *path; /* after the bucket; a query must be sorted, as libcurl signs it as it is */
    struct slice body;
    struct buf reply;
};

/* Aliyun OSS and Tencent COS take only the virtual style. A server of one's own usually has no
 * name for each bucket, and a name with a dot would not match the certificate. */
static bool uses_path_style(const struct target *target, const char *host, const char *bucket)
{
    if (target->style != S3_STYLE_AUTO)
        return target->style == S3_STYLE_PATH;
    return g_hostname_is_ip_address(host) || strchr(host, '.') == NULL ||
           strchr(bucket, '.') != NULL;
}

static enum rc read_place(struct target *target, struct arena *arena, const char **bucket,
                          struct err *err)
{
    const char *start = target->place + strlen(S3_SCHEME);
    const char *end = start + strcspn(start, "/");
    struct slice prefix = slice_of(end + strspn(end, "/"));

    while (prefix.size > 0 && prefix.data[prefix.size - 1] == '/')
        prefix.size--;
    *bucket = arena_text(arena, slice_between(start, end));
    target->prefix = prefix.size == 0 ? "" : arena_printf(arena, "%s/", arena_text(arena, prefix));

    if (text_is_name(*bucket, MAX_BUCKET_SIZE, "-.") &&
        (prefix.size == 0 || text_is_name(target->prefix, MAX_PREFIX_SIZE, "-_./")))
        return RC_OK;
    return err_set(err, RC_INVALID,
                   "a bucket is named as s3://bucket/prefix, with only ASCII letters, digits and "
                   "- _ . /");
}

enum rc s3_init(struct target *target, struct arena *arena, struct err *err)
{
    const char *bucket;
    struct url url;

    target->region = text_or(target->region, DEFAULT_REGION);
    if (target->endpoint == NULL)
        target->endpoint = arena_printf(arena, "s3.%s.amazonaws.com", target->region);
    if (strstr(target->endpoint, "://") == NULL)
        target->endpoint = arena_printf(arena, "https://%s", target->endpoint);

    if (read_place(target, arena, &bucket, err) != RC_OK)
        return err->rc;
    if (!text_is_name(target->region, MAX_BUCKET_SIZE, "-_"))
        return err_set(err, RC_INVALID, "a region is a name such as " DEFAULT_REGION);
    if (!outbound_is_http_url(arena, target->endpoint) ||
        !outbound_parse_url(arena, target->endpoint, &url) || !text_is(url.path, "/"))
        return err_set(err, RC_INVALID, "an endpoint is a URL with no path, such as https://host");

    /* Vendors' consoles show the endpoint with the bucket's name in front, too. */
    if (text_starts_with(url.host, arena_printf(arena, "%s.", bucket)) &&
        target->style == S3_STYLE_AUTO)
        target->bucket_url = arena_printf(arena, "%s://%s", url.scheme, url.authority);
    else if (uses_path_style(target, url.host, bucket))
        target->bucket_url = arena_printf(arena, "%s://%s/%s", url.scheme, url.authority, bucket);
    else
        target->bucket_url = arena_printf(arena, "%s://%s.%s", url.scheme, bucket, url.authority);
    return RC_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct buf *reply = context;

    if (reply->size + size * count > MAX_REPLY_SIZE)
        return 0;
    buf_add(reply, (struct slice){ bytes, size * count });
    return size * count;
}

static int is_past_deadline(void *context, curl_off_t down_total, curl_off_t down,
                            curl_off_t up_total, curl_off_t up)
{
    const struct target *target = context;

    (void)down_total;
    (void)down;
    (void)up_total;
    (void)up;
    return target->deadline_ms != 0 && clock_steady_ms() >= target->deadline_ms;
}

/* The handle is kept, and with it the connection. */
static CURL *prepare_handle(struct target *target, struct arena *arena)
{
    if (target->curl == NULL)
        target->curl = curl_easy_init();
    REQUIRE(target->curl != NULL);

    CURL *curl = target->curl;

    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, arena_printf(arena, "aws:amz:%s:s3", target->region));
    curl_easy_setopt(curl, CURLOPT_USERNAME, target->access_key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, target->secret_key);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "bida/" BIDA_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_PER_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, target);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    return curl;
}

static enum rc explain_refusal(struct s3_call *call, long status, struct err *err)
{
    struct arena *arena = call->reply.arena;
    struct slice problem = json_from_xml(arena, buf_slice(&call->reply));
    const char *code = text_or(json_find_text(arena, problem, "/Code"), "");
    const char *message = text_or(json_find_text(arena, problem, "/Message"), "");

    return err_set(
        err, status == STATUS_NOT_FOUND ? RC_NOT_FOUND : RC_UNAVAILABLE,
        "the bucket answered HTTP %ld: %s", status,
        text_printable(arena, arena_printf(arena, "%s %s", code, message), MAX_QUOTE_SIZE));
}

static enum rc perform(struct target *target, struct s3_call *call, struct err *err)
{
    struct arena *arena = call->reply.arena;
    CURL *curl = prepare_handle(target, arena);
    const char *hash = crypto_sha256_hex(arena, call->body);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/octet-stream");
    long status = 0;

    curl_slist_append(headers, arena_printf(arena, "x-amz-content-sha256: %s", hash));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_URL,
                     arena_printf(arena, "%s/%s", target->bucket_url, call->path));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &call->reply);
    if (call->body.size > 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.data);
    }

    CURLcode result = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(headers);
    if (status >= STATUS_FIRST_ERROR)
        return explain_refusal(call, status, err);
    if (result != CURLE_OK)
        return err_set(err, RC_UNAVAILABLE, "no answer from %s: %s", target->bucket_url,
                       curl_easy_strerror(result));
    return RC_OK;
}

static struct s3_call call_for(const struct target *target, struct arena *arena, const char *method,
                               const char *name)
{
    return (struct s3_call){ method, arena_printf(arena, "%s%s", target->prefix, name),
                             slice_of(""), buf_in(arena) };
}

static enum rc put_object(struct target *target, struct arena *arena, const char *name,
                          struct slice bytes, struct err *err)
{
    struct s3_call call = call_for(target, arena, "PUT", name);

    call.body = bytes;
    return perform(target, &call, err);
}

static enum rc get_object(struct target *target, struct arena *arena, const char *name,
                          struct slice *bytes, struct err *err)
{
    struct s3_call call = call_for(target, arena, "GET", name);
    enum rc rc = perform(target, &call, err);

    *bytes = buf_slice(&call.reply);
    return rc;
}

static enum rc remove_object(struct target *target, struct arena *arena, const char *name,
                             struct err *err)
{
    struct s3_call call = call_for(target, arena, "DELETE", name);

    return perform(target, &call, err) == RC_UNAVAILABLE ? err->rc : RC_OK;
}

static void add_listed(struct list *names, struct slice page, const char *folder_key)
{
    struct arena *arena = names->arena;

    for (struct json_walk walk = json_walk(page); json_next(&walk);) {
        const char *key = text_or(json_find_text(arena, walk.value, "/Key"),
                                  json_find_text(arena, walk.value, "/Prefix"));

        if (key == NULL || !text_starts_with(key, folder_key))
            continue;
        key += strlen(folder_key);
        list_append(names, arena_text(arena, (struct slice){ key, strcspn(key, "/") }));
    }
}

static enum rc list_objects(struct target *target, const char *folder, const char *start,
                            size_t limit, struct list *names, struct err *err)
{
    struct arena *arena = names->arena;
    const char *folder_key =
        arena_printf(arena, "%s%s%s", target->prefix, folder, *folder == '\0' ? "" : "/");
    const char *prefix = outbound_escape(arena, arena_printf(arena, "%s%s", folder_key, start));
    const char *token = NULL;

    do {
        struct s3_call call = call_for(target, arena, "GET", "");
        struct buf query = buf_in(arena);

        if (token != NULL)
            buf_printf(&query, "continuation-token=%s&", outbound_escape(arena, token));
        buf_printf(&query, "delimiter=%%2F&list-type=2&max-keys=%zu&prefix=%s",
                   min_size(limit - names->count, LIST_PAGE_SIZE), prefix);
        call.path = arena_printf(arena, "?%s", buf_text(&query));
        if (perform(target, &call, err) != RC_OK)
            return err->rc;

        struct slice page = json_from_xml(arena, buf_slice(&call.reply));

        if (json_find_text(arena, page, "/IsTruncated") == NULL)
            return err_set(err, RC_UNAVAILABLE, "%s did not answer as a bucket does",
                           target->bucket_url);
        add_listed(names, page, folder_key);
        token = json_find_text(arena, page, "/NextContinuationToken");
    } while (token != NULL && *token != '\0' && names->count < limit);
    return RC_OK;
}

const struct target_driver s3_driver = {
    .put = put_object,
    .get = get_object,
    .list = list_objects,
    .remove = remove_object,
};
