/* hash.h - a fast 64-bit hash for tables and fingerprints. It is not cryptographic. Any thread.
 * Fingerprints are stored, so its results must never change. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/base.h"

uint64_t hash_mix(uint64_t value);

/* Pass one result as the next `seed` to hash several pieces. */
uint64_t hash_bytes(uint64_t seed, struct slice bytes);

#endif
