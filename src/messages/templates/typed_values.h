/* typed_values.h - what WeChat allows in a template's value, by the type in its name: `thing2` has
 * at most 20 characters. Pure; any thread.
 *
 * WeChat has more rules, on the kinds of characters. They are left to it, as they have changed. */
#ifndef MESSAGES_TEMPLATES_TYPED_VALUES_H
#define MESSAGES_TEMPLATES_TYPED_VALUES_H

#include "base/json/fields.h"

/* Returns why WeChat would refuse the value, as a phrase, or NULL. The value is UTF-8. */
const char *typed_value_fault(struct arena *arena, const struct text_pair *param);

/* Returns the value itself, or else the closest one that has no fault. */
const char *typed_value_fitted(struct arena *arena, const struct text_pair *param);

#endif
