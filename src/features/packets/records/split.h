/* split.h - cuts a sum into shares. Pure; any thread. */
#ifndef PACKETS_RECORDS_SPLIT_H
#define PACKETS_RECORDS_SPLIT_H

#include "base/arena.h"

#define PACKET_MAX_AMOUNT INT64_C(1000000000000000) /* still exact as a JavaScript number */
#define PACKET_MAX_SHARES 1000000

#define DICE_POOL 256

/* The numbers are stored. */
enum split {
    SPLIT_DOUBLE_AVERAGE,
    SPLIT_LINE_SEGMENT,
    SPLIT_RANDOM,
    SPLIT_EQUAL,
    SPLIT_COUNT,
};

extern const char *const split_names[SPLIT_COUNT];

/* Random numbers, fetched many at a time. Set `fill`, and leave the rest zero. */
struct dice {
    void (*fill)(void *bytes, size_t size);
    uint64_t pool[DICE_POOL];
    size_t left;
};

/* `count` shares in random order, each at least 1, that add up to `amount`. The caller has checked
 * that 1 <= count <= amount, and both limits. */
int64_t *split_amount(struct arena *arena, enum split split, int64_t amount, int64_t count,
                      struct dice *dice);

#endif
