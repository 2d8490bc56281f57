/* prices.h - what a provider charges. Any thread.
 *
 * A price is in fen for a thousand segments. Segments times a price is therefore a cost in
 * millifen, which is how bida adds costs up without rounding. */
#ifndef MESSAGES_COST_PRICES_H
#define MESSAGES_COST_PRICES_H

#include "base/json/setting.h"

#define MILLIFEN_PER_FEN 1000
#define PRICE_MAX 10000000

/* Reads `price_per_1000`. The list is empty if the provider has no price. */
struct list prices_read(struct fields *entry);

/* Returns the price of the longest prefix that the number has, or 0 if the list is empty. */
int64_t prices_find(const struct list *prices, const char *number);

static inline double fen_of(int64_t millifen)
{
    return (double)millifen / MILLIFEN_PER_FEN;
}

#endif
