#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

struct slice crypto_hmac_sha256(struct arena *arena, struct slice key, struct slice message)
{
    unsigned char *digest = arena_alloc(arena, SHA256_SIZE);
    const unsigned char *bytes = (const unsigned char *)message.data;

    REQUIRE(HMAC(EVP_sha256(), key.data, (int)key.size, bytes, message.size, digest, NULL) != NULL);
    return (struct slice){ (const char *)digest, SHA256_SIZE };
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
