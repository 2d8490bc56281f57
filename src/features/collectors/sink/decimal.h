/* decimal.h - a number as its digits, so that nothing is rounded on the way to a column. Pure; any
 * thread. */
#ifndef COLLECTORS_SINK_DECIMAL_H
#define COLLECTORS_SINK_DECIMAL_H

#include "base/arena.h"

/* It is `digits` times ten to the power of `exponent`. */
struct decimal {
    bool is_negative;
    const char *digits; /* with no zero at either end, so empty for 0 */
    int64_t exponent;
};

/* Takes JSON's numbers, and those with "+", leading zeros or spaces round them. */
bool decimal_parse(struct arena *arena, const char *text, struct decimal *number);

/* With no exponent, and no point if it is whole. NULL if that would take hundreds of digits. */
const char *decimal_format(struct arena *arena, const struct decimal *number);

/* Drops what a double's arithmetic has added, as in 0.30000000000000004. Any other number stays. */
struct decimal decimal_without_noise(struct arena *arena, struct decimal number);

#endif
