/* crypto.h - the OpenSSL calls that bida needs, on slices and arenas. Any thread. */
#ifndef BASE_CRYPTO_H
#define BASE_CRYPTO_H

#include "base/arena.h"

struct slice crypto_hmac_sha256(struct arena *arena, struct slice key, struct slice message);
struct slice crypto_hmac_sha1(struct arena *arena, struct slice key, struct slice message);

/* The digest, in hexadecimal. MD5 is only for checking what others sign with it. */
const char *crypto_md5_hex(struct arena *arena, struct slice message);
const char *crypto_sha256_hex(struct arena *arena, struct slice message);

/* Compares in a time that does not depend on where the two differ. */
bool crypto_equal(struct slice a, struct slice b);

/* From the cryptographic generator. */
uint64_t crypto_random(void);
void crypto_fill(void *bytes, size_t size);

#define CRYPTO_FEWEST_KEY_BITS 1024

/* An RSA public key. */
struct crypto_key;

/* NULL if `pem` is not one, or is too short. */
struct crypto_key *crypto_key_new(struct slice pem);

/* NULL is allowed. */
void crypto_key_free(struct crypto_key *key);

/* It encrypts with one key, on one thread. Making one costs a quarter of what a message does. */
struct crypto_sealer;

struct crypto_sealer *crypto_sealer_new(const struct crypto_key *key);

/* NULL is allowed. */
void crypto_sealer_free(struct crypto_sealer *encryptor);

/* RSA-OAEP with SHA-1, the one form of it that every PHP reads. `message` has up to 64 bytes. */
struct slice crypto_encrypt(struct arena *arena, struct crypto_sealer *encryptor,
                            struct slice message);

/* In lower case. */
const char *hex_encode(struct arena *arena, struct slice bytes);

const char *base64_encode(struct arena *arena, struct slice bytes);

/* Absent if `text` is not padded standard Base64. */
struct slice base64_decode(struct arena *arena, const char *text);

#endif
