#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void err_clear(struct err *err)
{
    err->rc = RC_OK;
    err->code = NULL;
    err->for_customer = NULL;
    err->field[0] = '\0';
    err->detail[0] = '\0';
}

enum rc err_coded(struct err *err, enum rc rc, const char *code, const char *format, ...)
{
    va_list args;

    err_clear(err);
    va_start(args, format);
    vsnprintf(err->detail, sizeof err->detail, format, args);
    va_end(args);
    err->rc = rc;
    err->code = code;
    return rc;
}

enum rc err_wrap(struct err *err, const char *format, ...)
{
    char cause[ERR_DETAIL_SIZE];
    va_list args;

    memcpy(cause, err->detail, sizeof cause);
    va_start(args, format);
    vsnprintf(err->detail, sizeof err->detail, format, args);
    va_end(args);

    size_t used = strlen(err->detail);

    snprintf(err->detail + used, sizeof err->detail - used, ": %s", cause);
    return err->rc;
}

enum rc err_at(struct err *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(err->field, sizeof err->field, format, args);
    va_end(args);
    return err->rc;
}
