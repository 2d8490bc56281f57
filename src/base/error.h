/* error.h - an error has a code for the program and a sentence for the person. Any thread. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/base.h"

enum rc {
    RC_OK,
    RC_INVALID,         /* the input is wrong */
    RC_UNAUTHORIZED,    /* no valid token */
    RC_FORBIDDEN,       /* the caller may not */
    RC_NOT_FOUND,       /* no such record or route */
    RC_WRONG_METHOD,    /* the route exists, for other methods */
    RC_CONFLICT,        /* the record's state does not allow it */
    RC_CHANGED,         /* the record is no longer as the caller saw it */
    RC_GONE,            /* the record's time is over */
    RC_WRONG_CODE,      /* a guess is wrong; `tries_left` says how many more may follow */
    RC_TOO_LARGE,       /* a documented limit is exceeded */
    RC_LONG_URL,        /* the request's URL is too long */
    RC_LONG_HEADERS,    /* the request's headers are too long */
    RC_TOO_MANY,        /* a rate is exceeded; `retry_after_ms` says how long to wait */
    RC_UNAVAILABLE,     /* nothing was stored, and trying later may work */
    RC_CONTENDED,       /* another transaction was in the way; run this one again */
    RC_OUTCOME_UNKNOWN, /* the change may or may not be stored */
    RC_INTERNAL,        /* bida or its store is at fault */
};

#define ERR_FIELD_SIZE 128
#define ERR_DETAIL_SIZE 384

struct err {
    enum rc rc;
    const char *code;             /* a stable name for clients, or NULL to use that of `rc` */
    char field[ERR_FIELD_SIZE];   /* a JSON pointer to the input at fault, or empty */
    char detail[ERR_DETAIL_SIZE]; /* the cause, which may be truncated */
    int64_t retry_after_ms;       /* only with RC_TOO_MANY */
    int64_t tries_left;           /* only with RC_WRONG_CODE */
    const char *for_customer;     /* a constant sentence in Chinese, or NULL for the usual one */
};

void err_clear(struct err *err);

/* These fill `err` and return its code, so that a caller can `return err_set(...)`. */
#define err_set(err, rc, ...) err_coded(err, rc, NULL, __VA_ARGS__)
enum rc err_coded(struct err *err, enum rc rc, const char *code, const char *format, ...)
    PRINTF_LIKE(4);

/* Puts context before the detail: "context: detail". */
enum rc err_wrap(struct err *err, const char *format, ...) PRINTF_LIKE(2);

/* Sets `field`, which names the input at fault. */
enum rc err_at(struct err *err, const char *format, ...) PRINTF_LIKE(2);

#endif
