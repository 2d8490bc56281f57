#include "core/outbound/webhook_signature.h"

#include "base/buf.h"
#include "base/crypto.h"

#define SECRET_PREFIX "whsec_"
#define MAX_KEYS 4
#define KEY_MIN_SIZE 24

struct list webhook_read_keys(struct fields *entry, const char *name)
{
    struct list secrets = fields_texts(entry, name, MAX_KEYS);
    struct list keys = list_in(entry->arena);

    LIST_EACH (const char, secret, &secrets) {
        struct slice *key = arena_zalloc(entry->arena, sizeof *key);

        if (strncmp(secret, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0)
            *key = base64_decode(entry->arena, secret + strlen(SECRET_PREFIX));
        if (key->size < KEY_MIN_SIZE) {
            fields_refuse(entry, name,
                          "must be whsec_ followed by at least %d random bytes in Base64; make one "
                          "with: echo whsec_$(openssl rand -base64 32)",
                          KEY_MIN_SIZE);
        }
        list_append(&keys, key);
    }
    return keys;
}

const char *webhook_secret_of(struct arena *arena, struct slice key)
{
    return arena_printf(arena, SECRET_PREFIX "%s", base64_encode(arena, key));
}

void webhook_add_headers(struct list *headers, const struct list *keys, const char *id,
                         int64_t now_s, struct slice body)
{
    struct arena *arena = headers->arena;
    struct buf content = buf_in(arena);
    struct buf signatures = buf_in(arena);

    list_append(headers, arena_printf(arena, "webhook-id: %s", id));
    list_append(headers, arena_printf(arena, "webhook-timestamp: %" PRId64, now_s));
    if (keys->count == 0)
        return;

    buf_printf(&content, "%s.%" PRId64 ".", id, now_s);
    buf_add(&content, body);
    buf_add_text(&signatures, "webhook-signature:");
    LIST_EACH (struct slice, key, keys) {
        buf_add_text(&signatures, " v1,");
        buf_add_text(&signatures,
                     base64_encode(arena, crypto_hmac_sha256(arena, *key, buf_slice(&content))));
    }
    list_append(headers, buf_text(&signatures));
}
