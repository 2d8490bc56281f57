/* link_token.h - puts a value into a link, so that nobody can read or change it. Pure; any thread.
 *
 * A token has a tag of 64 bits, which is an HMAC of the value, and the value encrypted with that
 * tag as its IV. So one value always gives the same token, and a link needs no row in the store.
 * Each 8 bytes take 11 letters or digits, as phones often leave a link's last - or _ out of it. */
#ifndef CORE_SITE_LINK_TOKEN_H
#define CORE_SITE_LINK_TOKEN_H

#include "base/arena.h"

#define LINK_TOKEN_MAX_SIZE 1000

/* A token opens only with the key and the purpose that made it. */
const char *link_token_make(struct arena *arena, struct slice key, const char *purpose,
                            struct slice value);

/* Returns the value, with zeros after it up to a multiple of 8 bytes and then a NUL. The result is
 * absent if link_token_make cannot have made the token. */
struct slice link_token_open(struct arena *arena, struct slice key, const char *purpose,
                             const char *token);

#endif
