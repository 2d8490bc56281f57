#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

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

static struct slice digest_of(struct arena *arena, const EVP_MD *hash, struct slice message)
{
    unsigned char *digest = arena_alloc(arena, EVP_MAX_MD_SIZE);
    unsigned size = 0;

    REQUIRE(EVP_Digest(message.data, message.size, digest, &size, hash, NULL) == 1);
    return (struct slice){ (const char *)digest, size };
}

/* With no padding, encrypting and decrypting are the same in the mode CTR. */
static struct slice decrypt(struct arena *arena, const EVP_CIPHER *cipher, const char *key,
                            const char *iv, struct slice input)
{
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    unsigned char *output = arena_zalloc(arena, input.size + AES_BLOCK_BYTES);
    int size = 0;

    REQUIRE(context != NULL && EVP_DecryptInit_ex(context, cipher, NULL, (const unsigned char *)key,
                                                  (const unsigned char *)iv) == 1);
    EVP_CIPHER_CTX_set_padding(context, 0);
    REQUIRE(EVP_DecryptUpdate(context, output, &size, (const unsigned char *)input.data,
                              (int)input.size) == 1);
    EVP_CIPHER_CTX_free(context);
    return (struct slice){ (const char *)output, (size_t)size };
}

struct slice crypto_aes_ctr(struct arena *arena, const char *key, const char *iv,
                            struct slice input)
{
    return decrypt(arena, EVP_aes_256_ctr(), key, iv, input);
}

struct slice crypto_aes_cbc_decrypt(struct arena *arena, const char *key, const char *iv,
                                    struct slice input)
{
    return decrypt(arena, EVP_aes_256_cbc(), key, iv, input);
}

const char *crypto_md5_base64(struct arena *arena, struct slice message)
{
    return base64_encode(arena, digest_of(arena, EVP_md5(), message));
}

const char *crypto_sha1_hex(struct arena *arena, struct slice message)
{
    return hex_encode(arena, digest_of(arena, EVP_sha1(), message));
}

const char *crypto_md5_hex(struct arena *arena, struct slice message)
{
    return hex_encode(arena, digest_of(arena, EVP_md5(), message));
}

const char *crypto_sha256_hex(struct arena *arena, struct slice message)
{
    return hex_encode(arena, digest_of(arena, EVP_sha256(), message));
}

bool crypto_equal(struct slice a, struct slice b)
{
    return a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

uint64_t crypto_random(void)
{
    uint64_t value;

    crypto_fill(&value, sizeof value);
    return value;
}

void crypto_fill(void *bytes, size_t size)
{
    REQUIRE(RAND_bytes(bytes, (int)size) == 1);
}

void crypto_encryptor_free(struct crypto_encryptor *encryptor)
{
    EVP_PKEY_CTX_free((EVP_PKEY_CTX *)encryptor);
}

/* The result is absent if the key cannot encrypt. */
static struct slice try_encrypt(struct arena *arena, struct crypto_encryptor *encryptor,
                                struct slice message)
{
    EVP_PKEY_CTX *context = (EVP_PKEY_CTX *)encryptor;
    size_t size = (size_t)EVP_PKEY_get_size(EVP_PKEY_CTX_get0_pkey(context));
    unsigned char *ciphertext = arena_alloc(arena, size);

    if (EVP_PKEY_encrypt(context, ciphertext, &size, (const unsigned char *)message.data,
                         message.size) != 1)
        return NO_SLICE;
    return (struct slice){ (const char *)ciphertext, size };
}

static bool can_encrypt(EVP_PKEY_CTX *context)
{
    struct arena *scratch = arena_new();
    bool is_done =
        EVP_PKEY_encrypt_init(context) == 1 &&
        EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_OAEP_PADDING) == 1 &&
        try_encrypt(scratch, (struct crypto_encryptor *)context, slice_of("1")).data != NULL;

    arena_free(scratch);
    return is_done;
}

/* Returns NULL unless it is an RSA public key. */
static EVP_PKEY *decode_public_key(struct slice pem)
{
    const unsigned char *bytes = (const unsigned char *)pem.data;
    EVP_PKEY *key = NULL;
    OSSL_DECODER_CTX *decoder =
        OSSL_DECODER_CTX_new_for_pkey(&key, "PEM", NULL, "RSA", EVP_PKEY_PUBLIC_KEY, NULL, NULL);

    OSSL_DECODER_from_data(decoder, &bytes, &pem.size);
    OSSL_DECODER_CTX_free(decoder);
    return key;
}

struct crypto_encryptor *crypto_encryptor_new(struct slice pem)
{
    EVP_PKEY *key = decode_public_key(pem);
    bool is_long = key != NULL && EVP_PKEY_get_bits(key) >= CRYPTO_MIN_KEY_BITS;
    EVP_PKEY_CTX *context = is_long ? EVP_PKEY_CTX_new(key, NULL) : NULL;

    if (context != NULL && !can_encrypt(context)) {
        EVP_PKEY_CTX_free(context);
        context = NULL;
    }
    EVP_PKEY_free(key); /* The context has its own reference. */
    ERR_clear_error();
    return (struct crypto_encryptor *)context;
}

struct slice crypto_encrypt(struct arena *arena, struct crypto_encryptor *encryptor,
                            struct slice message)
{
    struct slice ciphertext = try_encrypt(arena, encryptor, message);

    REQUIRE(ciphertext.data != NULL);
    return ciphertext;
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
