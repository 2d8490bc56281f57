/* error_class.h - why an attempt failed, in the same terms for jobs and providers. Any thread. */
#ifndef BASE_TEXT_ERROR_CLASS_H
#define BASE_TEXT_ERROR_CLASS_H

#include "base/base.h"

/* The numbers are stored, so they must never change. */
enum error_class {
    CLASS_NONE,
    CLASS_TRANSIENT,
    CLASS_RATE_LIMITED,
    CLASS_BALANCE,
    CLASS_AUTH,
    CLASS_INVALID_RECIPIENT,
    CLASS_CONTENT,
    CLASS_PERMANENT,
    CLASS_UNKNOWN,
    CLASS_COUNT,
};

/* The class is the index. The name of CLASS_NONE is NULL. */
extern const char *const error_class_names[CLASS_COUNT];

/* Returns CLASS_NONE if `name` is NULL or names no class. */
enum error_class error_class_parse(const char *name);

#endif
