/* trunk_prefix.h - the prefix that is dialled before a phone number only inside its country, as the
 * 0 of 07700 900456 is. People often keep it after the country's code. Pure; any thread.
 *
 * Numbers here are digits that start with a country's code. */
#ifndef MESSAGES_CHANNELS_TRUNK_PREFIX_H
#define MESSAGES_CHANNELS_TRUNK_PREFIX_H

#include "base/list.h"

const char *trunk_remove(struct arena *arena, const char *number);

/* Appends `number`, which has no such prefix, with each that its country has, after a "+". */
void trunk_add_spellings(struct list *spellings, const char *number);

#endif
