#include "world/random.h"

#include "base/hash.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = hash_mix(seed);
}

static uint64_t next(void)
{
    return hash_mix(state++);
}

void random_fill(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = next();

        memcpy((char *)bytes + done, &word, min_size(sizeof word, size - done));
    }
}

int64_t random_below(int64_t count)
{
    return (int64_t)(next() % (uint64_t)count);
}

int64_t random_between(int64_t least, int64_t most)
{
    return least + random_below(most - least + 1);
}

int64_t random_scale(int64_t least, int64_t most)
{
    int64_t doublings = 0;

    while (least << (doublings + 1) < most)
        doublings++;

    int64_t low = least << random_between(0, doublings);

    return random_between(low, min_i64(2 * low, most));
}

bool random_percent(int64_t percent)
{
    return random_below(100) < percent;
}
