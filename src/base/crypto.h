/* crypto.h - the OpenSSL calls that bida needs, on slices and arenas. Any thread. */
#ifndef BASE_CRYPTO_H
#define BASE_CRYPTO_H

#include "base/arena.h"

struct slice crypto_hmac_sha256(struct arena *arena, struct slice key, struct slice message);
struct slice crypto_hmac_sha1(struct arena *arena, struct slice key, struct slice message);

/* These return the digest as text. Use MD5 and SHA-1 only to check the signatures of others. */
const char *crypto_md5_hex(struct arena *arena, struct slice message);
const char *crypto_md5_base64(struct arena *arena, struct slice message);
const char *crypto_sha1_hex(struct arena *arena, struct slice message);
const char *crypto_sha256_hex(struct arena *arena, struct slice message);

#define AES_KEY_SIZE 32
#define AES_BLOCK_BYTES 16

/* These two take a key of AES_KEY_SIZE bytes and an `iv` of one block. The first both encrypts and
 * decrypts. The second takes whole blocks, and leaves any padding in the result. */
struct slice crypto_aes_ctr(struct arena *arena, const char *key, const char *iv,
                            struct slice input);
struct slice crypto_aes_cbc_decrypt(struct arena *arena, const char *key, const char *iv,
                                    struct slice input);

/* Compares in constant time, so that the time does not show where the two differ. */
bool crypto_equal(struct slice a, struct slice b);

/* These two use the cryptographic random generator. */
uint64_t crypto_random(void);
void crypto_fill(void *bytes, size_t size);

#define CRYPTO_MIN_KEY_BITS 1024

/* Reads an RSA public key, or returns NULL if it is invalid or too short. One thread at a time may
 * use the encryptor. NULL may be freed. */
struct crypto_encryptor *crypto_encryptor_new(struct slice pem);
void crypto_encryptor_free(struct crypto_encryptor *encryptor);

/* Encrypts up to 64 bytes by RSA-OAEP with SHA-1, the only form that every PHP can decrypt. */
struct slice crypto_encrypt(struct arena *arena, struct crypto_encryptor *encryptor,
                            struct slice message);

/* The letters are in lower case. */
const char *hex_encode(struct arena *arena, struct slice bytes);

const char *base64_encode(struct arena *arena, struct slice bytes);

/* The result is absent if `text` is not standard Base64 with padding. */
struct slice base64_decode(struct arena *arena, const char *text);

#endif
