#include <stdlib.h>

#include "base/crypto.h"
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

#define ALIYUN_ALGORITHM "ACS3-HMAC-SHA256"
#define BAIDU_VALID_SECONDS "1800"
#define HUAWEI_ALGORITHM "SDK-HMAC-SHA256"
#define VOLCENGINE_ALGORITHM "HMAC-SHA256"
#define TENCENT_ALGORITHM "TC3-HMAC-SHA256"
#define TENCENT_SIGNED_HEADERS "content-type;host"

static int by_name_then_value(const void *a, const void *b)
{
    const struct text_pair *left = *(void *const *)a;
    const struct text_pair *right = *(void *const *)b;
    int order = strcmp(left->name, right->name);

    return order != 0 ? order : strcmp(left->value, right->value);
}

static struct list sorted(const struct list *pairs)
{
    struct list copy = list_copy(pairs);

    qsort(list_slots(&copy), copy.count, sizeof(void *), by_name_then_value);
    return copy;
}

static struct slice hmac(struct arena *arena, struct slice key, const char *text)
{
    return crypto_hmac_sha256(arena, key, slice_of(text));
}

const char *aliyun_query(struct arena *arena, const struct list *query)
{
    struct list in_order = sorted(query);
    struct buf text = buf_in(arena);

    LIST_EACH (struct text_pair, pair, &in_order)
        form_add(&text, pair->name, pair->value);
    return buf_text(&text);
}

static const char *header_names(struct arena *arena, const struct list *headers)
{
    struct list in_order = sorted(headers);
    struct buf names = buf_in(arena);

    LIST_EACH (struct text_pair, header, &in_order)
        buf_printf(&names, "%s%s", names.size == 0 ? "" : ";", header->name);
    return buf_text(&names);
}

/* Several vendors have taken this form over from Amazon's Signature Version 4. */
static const char *canonical_hash(struct arena *arena, const struct canonical_request *request)
{
    struct list headers = sorted(&request->headers);
    struct buf text = buf_in(arena);

    buf_printf(&text, "%s\n%s\n%s\n", request->method, request->path, request->query);
    LIST_EACH (struct text_pair, header, &headers)
        buf_printf(&text, "%s:%s\n", header->name, header->value);
    buf_printf(&text, "\n%s\n%s", header_names(arena, &headers), request->body_hash);
    return crypto_sha256_hex(arena, buf_slice(&text));
}

const char *aliyun_sign(struct arena *arena, struct access_key key,
                        const struct aliyun_request *request)
{
    const struct canonical_request canonical = {
        .method = "POST",
        .path = request->path,
        .query = aliyun_query(arena, &request->query),
        .headers = request->headers,
        .body_hash = crypto_sha256_hex(arena, slice_of("")),
    };
    const char *to_sign =
        arena_printf(arena, ALIYUN_ALGORITHM "\n%s", canonical_hash(arena, &canonical));

    return arena_printf(arena, ALIYUN_ALGORITHM " Credential=%s,SignedHeaders=%s,Signature=%s",
                        key.id, header_names(arena, &request->headers),
                        hex_encode(arena, hmac(arena, slice_of(key.secret), to_sign)));
}

const char *huawei_sign(struct arena *arena, struct access_key key,
                        const struct canonical_request *request)
{
    struct canonical_request with_slash = *request;

    with_slash.path = arena_printf(arena, "%s/", request->path);

    const char *to_sign = arena_printf(arena, HUAWEI_ALGORITHM "\n%s\n%s", request->time,
                                       canonical_hash(arena, &with_slash));

    return arena_printf(arena, HUAWEI_ALGORITHM " Access=%s, SignedHeaders=%s, Signature=%s",
                        key.id, header_names(arena, &request->headers),
                        hex_encode(arena, hmac(arena, slice_of(key.secret), to_sign)));
}

const char *volcengine_sign(struct arena *arena, struct access_key key, const char *region,
                            const struct canonical_request *request)
{
    const char *date = arena_text(arena, slice_between(request->time, strchr(request->time, 'T')));
    const char *parts[] = { date, region, "volcSMS", "request" };
    const char *scope = arena_printf(arena, "%s/%s/%s/%s", parts[0], parts[1], parts[2], parts[3]);
    const char *to_sign = arena_printf(arena, VOLCENGINE_ALGORITHM "\n%s\n%s\n%s", request->time,
                                       scope, canonical_hash(arena, request));
    struct slice signing_key = slice_of(key.secret);

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        signing_key = hmac(arena, signing_key, parts[i]);
    return arena_printf(arena,
                        VOLCENGINE_ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                        key.id, scope, header_names(arena, &request->headers),
                        hex_encode(arena, hmac(arena, signing_key, to_sign)));
}

const char *baidu_sign(struct arena *arena, struct access_key key,
                       const struct canonical_request *request)
{
    const char *prefix =
        arena_printf(arena, "bce-auth-v1/%s/%s/" BAIDU_VALID_SECONDS, key.id, request->time);
    const char *signing_key = hex_encode(arena, hmac(arena, slice_of(key.secret), prefix));
    struct list headers = sorted(&request->headers);
    struct buf text = buf_in(arena);

    buf_printf(&text, "%s\n%s\n%s", request->method, request->path, request->query);
    LIST_EACH (struct text_pair, header, &headers)
        buf_printf(&text, "\n%s:%s", header->name, outbound_escape(arena, header->value));
    return arena_printf(arena, "%s/%s/%s", prefix, header_names(arena, &headers),
                        hex_encode(arena, hmac(arena, slice_of(signing_key), buf_text(&text))));
}

const char *tencent_sign(struct arena *arena, struct access_key key,
                         const struct tencent_request *request)
{
    const char *date = vendor_time(arena, "%Y-%m-%d", request->at_s * SECOND_MS);
    const char *scope = arena_printf(arena, "%s/%s/tc3_request", date, request->service);
    const char *canonical = arena_printf(
        arena, "POST\n%s\n\ncontent-type:%s\nhost:%s\n\n" TENCENT_SIGNED_HEADERS "\n%s",
        request->path, request->content_type, request->host,
        crypto_sha256_hex(arena, request->body));
    const char *to_sign =
        arena_printf(arena, TENCENT_ALGORITHM "\n%" PRId64 "\n%s\n%s", request->at_s, scope,
                     crypto_sha256_hex(arena, slice_of(canonical)));
    struct slice signing_key = slice_of(arena_printf(arena, "TC3%s", key.secret));

    signing_key = hmac(arena, signing_key, date);
    signing_key = hmac(arena, signing_key, request->service);
    signing_key = hmac(arena, signing_key, "tc3_request");
    return arena_printf(arena,
                        TENCENT_ALGORITHM " Credential=%s/%s, SignedHeaders=" TENCENT_SIGNED_HEADERS
                                          ", Signature=%s",
                        key.id, scope, hex_encode(arena, hmac(arena, signing_key, to_sign)));
}

const char *qiniu_sign(struct arena *arena, struct access_key key,
                       const struct qiniu_request *request)
{
    struct buf to_sign = buf_in(arena);

    buf_printf(&to_sign, "%s %s\nHost: %s\nContent-Type: %s\n\n", request->method, request->target,
               request->host, request->content_type);
    buf_add(&to_sign, request->body);

    struct slice digest = crypto_hmac_sha1(arena, slice_of(key.secret), buf_slice(&to_sign));
    const char *url_safe = text_replace(arena, base64_encode(arena, digest), "+", "-");

    return arena_printf(arena, "Qiniu %s:%s", key.id, text_replace(arena, url_safe, "/", "_"));
}

const char *basic_authorization(struct arena *arena, struct access_key key)
{
    const char *login = arena_printf(arena, "%s:%s", key.id, key.secret);

    return arena_printf(arena, "Basic %s", base64_encode(arena, slice_of(login)));
}

const char *twilio_sign(struct arena *arena, const char *secret, bool uses_sha256, const char *url,
                        const struct list *form)
{
    struct list fields = sorted(form);
    struct buf to_sign = buf_in(arena);
    const struct text_pair *previous = NULL;

    buf_add_text(&to_sign, url);
    LIST_EACH (struct text_pair, field, &fields) {
        if (previous == NULL || by_name_then_value(&previous, &field) != 0)
            buf_printf(&to_sign, "%s%s", field->name, field->value);
        previous = field;
    }

    struct slice (*digest)(struct arena *, struct slice, struct slice) =
        uses_sha256 ? crypto_hmac_sha256 : crypto_hmac_sha1;

    return base64_encode(arena, digest(arena, slice_of(secret), buf_slice(&to_sign)));
}
