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

uint64_t crypto_random(void);

/* In lower case. */
const char *hex_encode(struct arena *arena, struct slice bytes);

const char *base64_encode(struct arena *arena, struct slice bytes);

/* Absent if `text` is not padded standard Base64. */
struct slice base64_decode(struct arena *arena, const char *text);

#endif
