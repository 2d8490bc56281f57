/* random.h - the one source of chance in a run, so that a seed decides everything. */
#ifndef SIM_WORLD_RANDOM_H
#define SIM_WORLD_RANDOM_H

#include "base/base.h"

void random_seed(uint64_t seed);
void random_fill(void *bytes, size_t size);

/* Returns a number from 0 up to, but not including, `count`. */
int64_t random_below(int64_t count);

/* Both bounds are included. */
int64_t random_between(int64_t least, int64_t most);

/* Does the same, but each power of two is equally likely. That suits lengths of time. */
int64_t random_scale(int64_t least, int64_t most);

bool random_percent(int64_t percent);

#define RANDOM_ITEM(array) ((array)[random_below((int64_t)COUNT_OF(array))])

#endif
