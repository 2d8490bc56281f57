/* client.h - calls the server's API from a fiber of the world, through its real routes.
 *
 * A body is JSON that is written with ' for ". It may be NULL. */
#ifndef SIM_WORLD_CLIENT_H
#define SIM_WORLD_CLIENT_H

#include "base/json/scan.h"
#include "base/list.h"
#include "base/text/text.h"
#include "world/machine.h"
#include "world/random.h"
#include "world/trace.h"

enum fate {
    FATE_UNSENT,
    FATE_REFUSED, /* nothing may have been stored */
    FATE_IN_DOUBT,
    FATE_CONFIRMED,
};

struct answer {
    enum fate fate;
    unsigned status; /* 0 if none came */
    struct slice body;
    bool follows_doubt;   /* an earlier try of this request may have been stored */
    int64_t sent_at_ms;   /* of the last try */
    int64_t ran_after_ms; /* the transaction that answered it began no earlier */
};

/* Tries once. */
struct answer call_once(const char *method, const char *path, const char *body);

/* Tries until the server gives an answer other than 503. */
struct answer call(const char *method, const char *path, const char *body);

/* These do the same, and return the body of what must be a success. */
struct slice get(const char *path);
struct slice post(const char *path, const char *body);
struct slice put(const char *path, const char *body);

/* Returns every item of a list, as struct slice. `path` ends with "?" or "&". */
struct list get_all(const char *path);

/* Waits until a request has reached the server that may write. */
void client_await_write(void);

/* These read JSON at a pointer. The text is "" if there is none. */
const char *text_at(struct slice json, const char *pointer);
int64_t int_at(struct slice json, const char *pointer);
int64_t date_at(struct slice json, const char *pointer);
struct slice json_at(struct slice json, const char *pointer);
bool is_at(struct slice json, const char *pointer, const char *text);

/* Counts the items of an array that have `text` at `pointer`. */
int64_t count_with(struct slice array, const char *pointer, const char *text);

/* Returns JSON for a message, and a date for a body. */
const char *shown(struct slice json);
const char *date_text(int64_t date_ms);

#endif
