#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

static struct slice hmac(struct arena *arena, const EVP_MD *hash, struct slice key,
                         struct slice message)
{
    unsigned char *digest = arena_alloc(arena, EVP_MAX_MD_SIZE);
    const unsigned char *bytes = (const unsigned char *)message.data;
    unsigned size = 0;

    REQUIRE(HMAC(hash, key.data, (int)key.size, bytes, message.size, digest, &size) != NULL);
    return (struct slice){ (const char *)digest, size };
}

struct slice crypto_hmac_sha256(struct arena *arena, struct slice key, struct slice message)
{
    return hmac(arena, EVP_sha256(), key, message);
}

struct slice crypto_hmac_sha1(struct arena *arena, struct slice key, struct slice message)
{
    return hmac(arena, EVP_sha1(), key, message);
}

static const char *digest_hex(struct arena *arena, const EVP_MD *hash, struct slice message)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    REQUIRE(EVP_Digest(message.data, message.size, digest, &size, hash, NULL) == 1);
    return hex_encode(arena, (struct slice){ (const char *)digest, size });
}

const char *crypto_md5_hex(struct arena *arena, struct slice message)
{
    return digest_hex(arena, EVP_md5(), message);
}

const char *crypto_sha256_hex(struct arena *arena, struct slice message)
{
    return digest_hex(arena, EVP_sha256(), message);
}

bool crypto_equal(struct slice a, struct slice b)
{
    return a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

uint64_t crypto_random(void)
{
    uint64_t value;

    REQUIRE(RAND_bytes((unsigned char *)&value, sizeof value) == 1);
    return value;
}

const char *hex_encode(struct arena *arena, struct slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *text = arena_zalloc(arena, 2 * bytes.size + 1);

    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = digits[(unsigned char)bytes.data[i] >> 4];
        text[2 * i + 1] = digits[bytes.data[i] & 0xf];
    }
    return text;
}

const char *base64_encode(struct arena *arena, struct slice bytes)
{
    unsigned char *text = arena_alloc(arena, (bytes.size + 2) / 3 * 4 + 1);

    EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.size);
    return (const char *)text;
}

struct slice base64_decode(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    size_t padding = length - strcspn(text, "=");
    unsigned char *bytes = arena_alloc(arena, length + 1);
    int size = EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)length);

    if (size <= 0 || padding > 2)
        return NO_SLICE;
    /* OpenSSL decodes each "=" as a zero byte. */
    return (struct slice){ (const char *)bytes, (size_t)size - padding };
}
