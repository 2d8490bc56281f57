#include "base/text/error_class.h"

const char *const error_class_names[CLASS_COUNT] = {
    [CLASS_TRANSIENT] = "transient",
    [CLASS_RATE_LIMITED] = "rate_limited",
    [CLASS_BALANCE] = "balance",
    [CLASS_AUTH] = "auth",
    [CLASS_INVALID_RECIPIENT] = "invalid_recipient",
    [CLASS_CONTENT] = "content",
    [CLASS_PERMANENT] = "permanent",
    [CLASS_UNKNOWN] = "unknown",
};

enum error_class error_class_parse(const char *name)
{
    for (int i = CLASS_NONE + 1; name != NULL && i < CLASS_COUNT; i++) {
        if (strcmp(name, error_class_names[i]) == 0)
            return (enum error_class)i;
    }
    return CLASS_NONE;
}
