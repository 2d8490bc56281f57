#include "core/site/link_token.h"

#include <endian.h>

#include "base/buf.h"
#include "base/crypto.h"
#include "base/text/text.h"

#define GROUP_BYTES sizeof(uint64_t)
#define GROUP_DIGITS 11
#define BASE (sizeof digits - 1)

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static void encode(struct buf *out, struct slice groups)
{
    for (size_t at = 0; at < groups.size; at += GROUP_BYTES) {
        uint64_t group;

        memcpy(&group, groups.data + at, GROUP_BYTES);
        group = be64toh(group);
        for (size_t i = 0; i < GROUP_DIGITS; i++, group /= BASE)
            buf_add_char(out, digits[group % BASE]);
    }
}

static struct slice decode(struct arena *arena, const char *token)
{
    struct buf bytes = buf_in(arena);

    for (; *token != '\0'; token += GROUP_DIGITS) {
        uint64_t group = 0;

        for (size_t i = GROUP_DIGITS; i > 0; i--)
            group = group * BASE + (uint64_t)(strchr(digits, token[i - 1]) - digits);
        group = htobe64(group);
        buf_add(&bytes, (struct slice){ (const char *)&group, GROUP_BYTES });
    }
    return buf_slice(&bytes);
}

static struct slice key_for(struct arena *arena, struct slice key, const char *purpose,
                            const char *use)
{
    return crypto_hmac_sha256(arena, key, slice_of(arena_printf(arena, "%s %s", purpose, use)));
}

static struct slice apply_cipher(struct arena *arena, struct slice key, const char *purpose,
                                 const char *tag, struct slice input)
{
    char iv[AES_BLOCK_BYTES] = { 0 };

    memcpy(iv, tag, GROUP_BYTES);
    return crypto_aes_ctr(arena, key_for(arena, key, purpose, "cipher").data, iv, input);
}

const char *link_token_make(struct arena *arena, struct slice key, const char *purpose,
                            struct slice value)
{
    struct buf padded = buf_in(arena);
    struct buf token = buf_in(arena);

    buf_add(&padded, value);
    while (padded.size % GROUP_BYTES != 0)
        buf_add_char(&padded, '\0');

    struct slice tag =
        crypto_hmac_sha256(arena, key_for(arena, key, purpose, "tag"), buf_slice(&padded));

    encode(&token, (struct slice){ tag.data, GROUP_BYTES });
    encode(&token, apply_cipher(arena, key, purpose, tag.data, buf_slice(&padded)));
    return buf_text(&token);
}

struct slice link_token_open(struct arena *arena, struct slice key, const char *purpose,
                             const char *token)
{
    if (!text_is_name(token, LINK_TOKEN_MAX_SIZE, "") || strlen(token) % GROUP_DIGITS != 0)
        return NO_SLICE;

    struct slice bytes = decode(arena, token);
    struct slice encrypted = { bytes.data + GROUP_BYTES, bytes.size - GROUP_BYTES };
    struct slice value = apply_cipher(arena, key, purpose, bytes.data, encrypted);

    /* Comparing the texts also refuses any other spelling of the same bytes. */
    const char *expected = link_token_make(arena, key, purpose, value);

    return crypto_equal(slice_of(expected), slice_of(token)) ? value : NO_SLICE;
}
