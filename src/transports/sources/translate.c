#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "transports/sources/internal.h"

#define LONGEST_PLAIN_KEY 140

/* Returns the values of the key's fields, or else the sender's id, which may be absent. */
static struct slice identity_of(struct arena *arena, const struct source *source,
                                const struct source_item *item, struct slice json)
{
    struct buf identity = buf_in(arena);

    /* Each value's size is added, so that ("ab", "c") differs from ("a", "bc"). */
    LIST_EACH (const char, pointer, &source->key) {
        struct slice value = json_find(arena, json, pointer);
        struct slice text = json_decode(arena, value);

        if (json_kind(value) == JSON_KIND_NULL || text.size == 0)
            return item->id;
        buf_add_text(&identity, identity.size == 0 ? "" : " ");
        buf_add(&identity, text);
        buf_add_char(&identity, '#');
        buf_add_int(&identity, (int64_t)text.size);
    }
    return source->key.count > 0 ? buf_slice(&identity) : item->id;
}

/* The key is not hashed if it need not be, as keys that rise with time are quicker to store. */
static const char *key_of(struct arena *arena, const struct source *source, struct slice identity)
{
    struct buf key = buf_in(arena);
    const char *plain = text_excerpt(arena, identity, LONGEST_PLAIN_KEY);

    buf_add_text(&key, source->name);
    buf_add_char(&key, '/');
    buf_add_text(&key, slice_is(identity, plain) ? plain : crypto_sha256_hex(arena, identity));
    return buf_text(&key);
}

static struct slice body_of(struct arena *arena, const struct source *source, struct slice json)
{
    const char *whole = source->target == INTO_COLLECTOR ? "data"
                        : source->target == INTO_QUEUE   ? "payload"
                                                         : NULL;
    struct buf body = buf_in(arena);

    if (whole == NULL && source->fields.count == 0)
        return json;

    json_begin_object(&body, NULL);
    LIST_EACH (struct text_pair, field, &source->fields) {
        json_put_name(&body, slice_of(field->name));
        if (*field->value == '/')
            json_put_raw(&body, NULL, json_find(arena, json, field->value));
        else
            json_put_text(&body, NULL, field->value);
        if (text_is(whole, field->name))
            whole = NULL;
    }
    if (whole != NULL)
        json_put_raw(&body, whole, json);
    json_end_object(&body);
    return buf_slice(&body);
}

/* PHP code often pushes a bare order number, or what serialize() gives. */
static struct slice as_json_text(struct arena *arena, const struct source *source,
                                 struct slice body)
{
    struct buf json = buf_in(arena);

    if (!source->type->takes_plain_text || source->target != INTO_QUEUE || body.size == 0 ||
        !text_is_utf8(body))
        return NO_SLICE;
    json_put_string(&json, NULL, body);
    return buf_slice(&json);
}

static enum rc fill_request(struct request *request, const struct source *source,
                            const struct source_item *item)
{
    struct arena *arena = request->arena;
    struct slice json = json_or_absent(item->body);

    if (json.data == NULL)
        json = as_json_text(arena, source, item->body);
    if (json.data == NULL && json_check(item->body, &json, &request->op.err) != RC_OK)
        return err_wrap(&request->op.err, "the body");

    struct slice identity = identity_of(arena, source, item, json);

    request->method = "POST";
    request->path = source->path;
    request->body = body_of(arena, source, json);
    if (identity.size > 0 &&
        (source->target == INTO_COLLECTOR || json_find_text(arena, request->body, "/key") == NULL))
        request->idempotency_key = key_of(arena, source, identity);
    return RC_OK;
}

static enum rc check_route(struct request *request)
{
    if (request->route->allows_sources && caller_may(request->caller, request->route->needs))
        return RC_OK;
    return err_set(&request->op.err, RC_FORBIDDEN,
                   "a source may post only what the role app may; it cannot lease, claim or mark "
                   "an inbox as read");
}

struct request *translate(struct arena *arena, const struct router *router,
                          const struct source *source, const struct source_item *item)
{
    struct request *request = arena_alloc(arena, sizeof *request);

    *request = (struct request){
        .op.reply = buf_in(arena),
        .arena = arena,
        .method = item->method,
        .path = item->path,
        .body = item->body,
        .caller = &source->caller,
    };
    if (source->target != INTO_ANYTHING && fill_request(request, source, item) != RC_OK)
        return request;
    if (router_match(router, request) != RC_OK || check_route(request) != RC_OK ||
        router_read(request) != RC_OK)
        return request;

    request->op.wait_until_ms = 0;
    if (request->work != NULL)
        request->work(request);
    return request;
}
