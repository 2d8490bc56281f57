#include "base/hash.h"

#include <endian.h>

/* The constants are SplitMix64's. */
uint64_t hash_mix(uint64_t value)
{
    value += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

uint64_t hash_bytes(uint64_t seed, struct slice bytes)
{
    uint64_t hash = hash_mix(seed ^ bytes.size);
    uint64_t word;
    size_t done = 0;

    for (; bytes.size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, bytes.data + done, sizeof word);
        hash = hash_mix(hash ^ le64toh(word));
    }

    word = 0;
    for (; done < bytes.size; done++)
        word = word << 8 | (unsigned char)bytes.data[done];
    return hash_mix(hash ^ word);
}
